#include "shim/output/kept_room.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>

#include "common/support/text.hpp"

namespace cuprofile {

void KeptRoom::keep(const std::string& path, std::size_t bytes) {
  if (bytes <= asked_for_) return;
  constexpr std::size_t least = std::size_t{256} << 10;
  asked_for_ = std::max(least, 4 * bytes);
  if (!file_) {
    const std::string name = concat(path, ".tmp", getpid());
    Descriptor file = open_file(name, O_RDWR | O_CREAT | O_EXCL);
    if (!file) return;
    unlink(name.c_str());
    file_.emplace(std::move(file));
  }
  // On a full disk, the file that was written meanwhile has taken a part of the room that was released.
  std::size_t size = asked_for_;
  while (posix_fallocate(file_->get(), 0, static_cast<off_t>(size)) != 0 && size / 2 > bytes) size /= 2;
}

void KeptRoom::release() {
  file_.reset();
  asked_for_ = 0;
}

}  // namespace cuprofile
