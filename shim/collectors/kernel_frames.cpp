// The sizes of kernels' stack frames. CUPTI's records lack them, so they come from the cubins.

#include "common/tables/kernel_frames.hpp"

#include <algorithm>
#include <functional>
#include <mutex>
#include <unordered_map>
#include <utility>

#include "common/support/text.hpp"
#include "shim/collectors/collectors.hpp"
#include "shim/cupti/cubin.hpp"
#include "shim/output/side_file.hpp"

namespace cuprofile {
namespace {

class KernelFrames : public Collector {
 public:
  const SideTable* table() const override { return &kernel_frames_table; }

  // A tuner loads variants under one name, and it is not known which of them a launch is. So the least holds.
  void module_loaded(std::string_view cubin) override {
    const std::vector<Cubin::Frame> frames = Cubin(cubin).frames();
    const std::lock_guard lock(mutex_);
    for (const auto& [function, bytes] : frames) {
      std::uint32_t& least = least_bytes_.try_emplace(key_of(function), bytes).first->second;
      least = std::min(least, bytes);
    }
    has_news_ = true;
  }

  void add(const Activity& activity) override {
    const std::string_view method = activity.work.record.method;
    if (launched_.contains(method.data())) return;
    launched_[method.data()] = {method, key_of(method)};
    has_new_kernel_ = true;
  }

  void poll(const Pass& /*pass*/, SideFile* file) override {
    std::vector<std::string> lines;
    std::unique_lock lock(mutex_);
    if (!std::exchange(has_news_, false) && !has_new_kernel_) return;
    has_new_kernel_ = false;
    for (auto& [address, kernel] : launched_) {
      const auto known = least_bytes_.find(kernel.key);
      if (known != least_bytes_.end() && std::exchange(kernel.written_bytes, known->second) != known->second)
        lines.push_back(concat(kernel.method, ",", known->second, "\n"));
    }
    lock.unlock();
    for (std::string& line : lines) file->append(std::move(line));
  }

 private:
  /// A library's module has thousands of long names.
  static std::size_t key_of(std::string_view name) { return std::hash<std::string_view>()(name); }

  struct Launched {
    std::string_view method;
    std::size_t key = 0;
    std::uint32_t written_bytes = 0;
  };

  std::mutex mutex_;
  std::unordered_map<std::size_t, std::uint32_t> least_bytes_;
  bool has_news_ = false;

  // The writer's own. A name has one address for good.
  std::unordered_map<const char*, Launched> launched_;
  bool has_new_kernel_ = false;
};

const CollectorMaker kernel_frames_maker(&kernel_frames_table,
                                         [](const CollectorParts&) -> std::unique_ptr<Collector> {
                                           return std::make_unique<KernelFrames>();
                                         });

}  // namespace
}  // namespace cuprofile
