#include "shim/sampling/gpu_claim.hpp"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <cerrno>
#include <cstddef>

#include "common/nvidia/error.hpp"
#include "common/support/text.hpp"

namespace cuprofile {

std::unique_ptr<HeldFile> claim_gpu(const std::string& uuid) {
  if (uuid.empty()) throw GpuError("the driver does not say which GPU this is");
  sockaddr_un address{.sun_family = AF_UNIX};
  const std::size_t length =
      concat("cuprofile-", uuid).copy(&address.sun_path[1], sizeof address.sun_path - 1);
  const auto size = static_cast<socklen_t>(offsetof(sockaddr_un, sun_path) + 1 + length);
  const Descriptor made(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  // Not as 0, 1 or 2: a program that has closed those may still print to them.
  Descriptor held(made ? fcntl(made.get(), F_DUPFD_CLOEXEC, STDERR_FILENO + 1) : -1);
  if (held && bind(held.get(), reinterpret_cast<const sockaddr*>(&address), size) == 0)
    return std::make_unique<HeldFile>(std::move(held));
  if (errno == EADDRINUSE) return nullptr;
  throw GpuError(concat("the processes on this GPU cannot agree on who samples: ", error_text(errno)));
}

}  // namespace cuprofile
