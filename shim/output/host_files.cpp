#include "shim/output/host_files.hpp"

#include <fcntl.h>
#include <unistd.h>

#include "common/format/escape.hpp"
#include "common/support/text.hpp"
#include "shim/output/file_sink.hpp"

namespace cuprofile {

void HostFile::open_beside(const std::string& log, const Run& run) {
  const std::string path = log + suffix_;
  Descriptor file;
  if (!log.empty()) {
    unlink(path.c_str());  // So that it can be created exclusively, which follows no link.
    file = open_file(path, O_WRONLY | O_CREAT | O_EXCL | O_APPEND);
  }
  if (file) {
    sink_ = std::make_unique<FileSink>(path, std::move(file), run.settings.config.max_log_size, run.messages);
  } else {
    const std::string reason = log.empty()
                                   ? concat("the log is no file, so no ", suffix_, " can lie beside it")
                                   : FileError("create", path).what();
    run.messages.say(reason);
    sink_ = std::make_unique<NoSink>(reason);
  }
  sink_->append(header_, "");
  for (const std::string& line : std::exchange(early_, {})) sink_->append(header_, line);
}

void HostFile::append(std::string line) {
  constexpr std::size_t most_early = 100'000;
  if (sink_) {
    sink_->append(header_, line);
  } else if (early_.size() < most_early) {
    early_.push_back(std::move(line));
  } else {
    ++lost_early_;
  }
}

void HostFile::flush() {
  if (sink_) sink_->flush(false);
}

std::string format_line(const ApiRecord& call) {
  return concat(call.start_ns, ",", call.end_ns - call.start_ns, ",", call.thread, ",", call.name, "\n");
}

std::string format_line(const RangeTotals& range) {
  return concat(range.start_ns, ",", range.end_ns - range.start_ns, ",", range.thread, ",", range.depth, ",",
                range.rows, ",", range.gputime_ns, ",", range.slowed_rows, ",", range.slowed_gputime_ns, ",",
                escape_cell(range.name), "\n");
}

}  // namespace cuprofile
