#include "cli/reader/byte_source.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

#include "cli/reader/input_error.hpp"

namespace cuprofile::cli {
namespace {

std::string last_error() { return std::generic_category().message(errno); }

class FileSource : public ByteSource {
 public:
  FileSource(int descriptor, ByteCount* progress) : descriptor_(descriptor), progress_(progress) {}
  ~FileSource() override { ::close(descriptor_); }
  FileSource(const FileSource&) = delete;
  FileSource& operator=(const FileSource&) = delete;

  std::size_t read(char* buffer, std::size_t size) override {
    ssize_t got = 0;
    while ((got = ::read(descriptor_, buffer, size)) < 0) {
      if (errno != EINTR) throw InputError(last_error());
    }
    if (progress_ != nullptr) *progress_ += got;
    return got;
  }

 private:
  int descriptor_;
  ByteCount* progress_;
};

class MemorySource : public ByteSource {
 public:
  MemorySource(std::string head, Bytes rest) : head_(std::move(head)), rest_(std::move(rest)) {}

  std::size_t read(char* buffer, std::size_t size) override {
    if (position_ == head_.size()) return rest_ ? rest_->read(buffer, size) : 0;
    const std::size_t got = head_.copy(buffer, size, position_);
    position_ += got;
    return got;
  }

  bool cut_short() const override { return rest_ && rest_->cut_short(); }

 private:
  std::string head_;
  std::size_t position_ = 0;
  Bytes rest_;
};

class RecordingSource : public ByteSource {
 public:
  RecordingSource(ByteSource& source, std::string& seen) : source_(source), seen_(seen) {}

  std::size_t read(char* buffer, std::size_t size) override {
    const std::size_t got = source_.read(buffer, size);
    seen_.append(buffer, got);
    return got;
  }

 private:
  ByteSource& source_;
  std::string& seen_;
};

}  // namespace

Bytes open_bytes(const std::filesystem::path& path, std::uint64_t offset, ByteCount* progress) {
  const int descriptor = path == "-" ? ::dup(STDIN_FILENO) : ::open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) throw InputError(path.string() + ": " + last_error());
  auto source = std::make_unique<FileSource>(descriptor, progress);
  if (offset > 0 && ::lseek(descriptor, static_cast<off_t>(offset), SEEK_SET) < 0) {
    throw InputError(path.string() + ": " + last_error());
  }
  return source;
}

Bytes from_memory(std::string head, Bytes rest) {
  return std::make_unique<MemorySource>(std::move(head), std::move(rest));
}

Bytes Rewindable::preview() { return from_memory(seen_, std::make_unique<RecordingSource>(*source_, seen_)); }

}  // namespace cuprofile::cli
