#pragma once

#include <cstdio>
#include <filesystem>
#include <string_view>
#include <vector>

#include "cli/reader/log_file.hpp"

namespace cuprofile::cli {

/// Throws if the bytes cannot be written.
void write_text(FILE* out, std::string_view text);
void flush_text(FILE* out);

/// A file that takes its name only once it is whole, so a failure or a signal leaves an earlier one as it
/// was. `-` is standard output. Only one may be open at a time.
class OutputFile {
 public:
  /// Refuses to replace one of the `inputs`, any other log, or a file that lies beside one.
  OutputFile(const std::filesystem::path& path, const std::vector<LogFile>& inputs);
  ~OutputFile();
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;

  void write(std::string_view text);
  void finish();

 private:
  [[noreturn]] void fail() const;

  std::filesystem::path path_;
  std::filesystem::path temporary_;  ///< Empty where the bytes go straight to a device, a pipe or a link.
  FILE* file_ = nullptr;
};

}  // namespace cuprofile::cli
