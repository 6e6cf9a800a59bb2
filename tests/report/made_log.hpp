#pragma once

#include <filesystem>
#include <fstream>
#include <map>

#include "common/format/row_format.hpp"

// Logs written by the shim's own formatter, with times and counters that a test chooses.
namespace cuprofile::test {

/// Unix nanoseconds. The times of made rows count from here.
inline constexpr std::uint64_t made_epoch_ns = 1'790'000'000'000'000'000;

struct LogShape {
  Format format = Format::csv;
  std::vector<std::string> options;  ///< Config entries that ask for columns.
  std::vector<std::string> counters;
  unsigned device = 0;
};

class MadeLog {
 public:
  explicit MadeLog(const std::filesystem::path& path, const LogShape& shape = {});

  /// 1,024 blocks, which is 8,192 warps unless `block_threads` is changed. `name` is escaped as the shim
  /// would.
  MadeLog& kernel(std::string_view name, std::uint64_t start_ns, std::uint64_t length_ns,
                  const std::vector<std::uint64_t>& counters = {}, std::uint32_t stream = 7);
  MadeLog& copy(std::string_view method, std::uint64_t start_ns, std::uint64_t length_ns, std::uint64_t bytes,
                std::uint32_t stream = 7);
  MadeLog& text(std::string_view bytes);
  void flush() { file_.flush(); }

  std::uint32_t block_threads = 256;

 private:
  MadeLog& add(Row row, std::uint64_t start_ns, std::uint64_t length_ns, std::uint32_t stream);

  RowFormatter formatter_;
  std::ofstream file_;
};

/// The notes of a rank that ended in order, alone on host `node<rank>`. `changes` are keys with their YAML
/// values.
void write_notes(const std::filesystem::path& log, unsigned rank, unsigned world_size,
                 std::map<std::string, std::string> changes = {});

/// `app.rank<N>.csv` in `directory`.
std::filesystem::path rank_log(const std::filesystem::path& directory, unsigned rank);

}  // namespace cuprofile::test
