#pragma once

#include "cli/reader/byte_source.hpp"

namespace cuprofile::cli {

struct Decoded {
  Bytes bytes;
  bool plain = true;  ///< Nothing had to be undone, so offsets in `bytes` are those in the file.
};

/// Undoes gzip, and the UTF-16 of a spreadsheet's "Unicode text". Both are known by their first bytes.
Decoded decode(Bytes raw);

}  // namespace cuprofile::cli
