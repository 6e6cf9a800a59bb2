#include "shim/collectors/windows.hpp"

#include <utility>

#include "common/support/text.hpp"
#include "shim/output/side_file.hpp"

namespace cuprofile {

void WindowsTable::add(const Activity& activity) {
  FirstWindow& first = contexts_[activity.context.number];
  first.is_over = first.is_over || activity.work.call.is_sampled;
  if (!first.is_over) ++first.rows;
}

void WindowsTable::poll(const Pass& pass, SideFile* file) {
  if (!has_ended_) scale_ = run_.windows.scale(pass.began_ns);
  std::vector<Window> closed = run_.windows.take_closed();
  if (pass.is_last && !std::exchange(has_ended_, true)) {
    if (const std::optional<std::uint64_t> since_ns = run_.windows.open_since_ns())
      closed.push_back({*since_ns, std::max(*since_ns, pass.began_ns)});
  }
  for (const Window& window : closed)
    file->append(concat(window.start_ns, ",", window.end_ns - window.start_ns, "\n"));
}

void WindowsTable::annotate(Notes& notes) const {
  const auto first = contexts_.find(notes.context);
  notes.trace_sample = {run_.settings.config.trace_sample_percent.value_or(100),
                        first != contexts_.end() ? first->second.rows : 0, scale_};
}

}  // namespace cuprofile
