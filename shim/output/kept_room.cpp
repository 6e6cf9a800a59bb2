#include "shim/output/kept_room.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>

#include "common/support/text.hpp"

namespace cuprofile {

void KeptRoom::keep(const std::string& path, std::size_t bytes) {
  if (bytes <= asked_for_) return;
  constexpr std::size_t least = std::size_t{64} << 10;
  asked_for_ = std::max(least, 2 * bytes);
  if (!file_) {
    const std::string name = concat(path, ".tmp", getpid());
    Descriptor file = open_file(name, O_RDWR | O_CREAT | O_EXCL);
    if (!file) return;
    unlink(name.c_str());
    file_.emplace(std::move(file));
  }
  posix_fallocate(file_->get(), 0, static_cast<off_t>(asked_for_));
}

void KeptRoom::release() {
  file_.reset();
  asked_for_ = 0;
}

}  // namespace cuprofile
