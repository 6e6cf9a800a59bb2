// The rows of a real log through the shim's file sink, plain and compressed, in CPU time on one core.
//
//   gzip_bench LOG [ROWS_FOR_EACH_WRITE]

#include <fcntl.h>
#include <fmt/format.h>

#include <ctime>

#include "shim/output/file_sink.hpp"
#include "tests/support/process.hpp"

namespace {

using namespace cuprofile;

struct Result {
  double seconds = 0;
  double bytes = 0;
};

Result write_rows(const std::vector<std::string>& rows, std::size_t rows_per_write, bool compresses) {
  const test::TempDir directory;
  const std::string path = directory / "log";
  Messages messages(std::nullopt);
  FileSink sink(path, open_file(path, O_WRONLY | O_CREAT | O_APPEND), std::nullopt, messages, compresses);
  const std::string header;
  const std::clock_t began = std::clock();
  for (std::size_t i = 0; i < rows.size(); ++i) {
    sink.append(header, rows[i]);
    if ((i + 1) % rows_per_write == 0) sink.flush(false);
  }
  sink.flush(true);
  if (sink.rows() != rows.size()) throw std::runtime_error("rows are missing");
  return {static_cast<double>(std::clock() - began) / CLOCKS_PER_SEC,
          static_cast<double>(std::filesystem::file_size(path))};
}

}  // namespace

int main(int argc, char** argv) try {
  std::vector<std::string> rows = test::lines_of(argc > 1 ? test::read_file(argv[1]) : "");
  const std::size_t rows_per_write = argc > 2 ? std::stoul(argv[2]) : rows.size();
  if (rows.empty() || rows_per_write == 0)
    throw std::runtime_error("usage: gzip_bench LOG [ROWS_FOR_EACH_WRITE]");
  for (std::string& row : rows) row += '\n';
  const auto median = [&](bool compresses) {
    std::array<Result, 9> results{};
    for (Result& result : results) result = write_rows(rows, rows_per_write, compresses);
    std::sort(results.begin(), results.end(), [](Result a, Result b) { return a.seconds < b.seconds; });
    return results[results.size() / 2];
  };
  const Result plain = median(false);
  const Result packed = median(true);
  const double millions = static_cast<double>(rows.size()) / 1e6;
  fmt::print("{:.2f} times smaller; {:.2f} million rows a second, against {:.1f} plain\n",
             plain.bytes / packed.bytes, millions / packed.seconds, millions / plain.seconds);
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "gzip_bench: %s\n", error.what());
  return 1;
}
