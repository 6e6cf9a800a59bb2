#pragma once

#include <stdexcept>

namespace cuprofile::cli {

/// A file that cannot be read. The message names the file and the cause.
struct InputError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// A file of another kind: refused when the user named it, passed over in a directory.
struct NotALog : InputError {
  using InputError::InputError;
};

}  // namespace cuprofile::cli
