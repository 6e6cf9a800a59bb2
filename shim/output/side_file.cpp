#include "shim/output/side_file.hpp"

#include <fcntl.h>
#include <unistd.h>

#include "common/support/text.hpp"
#include "shim/output/file_sink.hpp"

namespace cuprofile {

void SideFile::open_beside(const std::string& log, const Run& run) {
  const std::string path = log + suffix_;
  Descriptor file;
  if (!log.empty()) {
    unlink(path.c_str());  // So that it can be created exclusively, which follows no link.
    file = open_file(path, O_WRONLY | O_CREAT | O_EXCL | O_APPEND);
  }
  if (file) {
    // The windows are few, and a log's sums cannot be scaled to a busy share without them.
    const auto limit = suffix_ == windows_table.suffix ? std::nullopt : run.settings.config.max_log_size;
    sink_ = std::make_unique<FileSink>(path, std::move(file), limit, run.messages);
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

void SideFile::append(std::string line) {
  constexpr std::size_t most_early = 100'000;
  if (sink_) {
    sink_->append(header_, line);
  } else if (early_.size() < most_early) {
    early_.push_back(std::move(line));
  } else {
    ++lost_;
  }
}

void SideFile::flush(bool last) {
  if (sink_) sink_->flush(last);
}

}  // namespace cuprofile
