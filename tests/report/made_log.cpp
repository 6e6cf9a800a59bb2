#include "tests/report/made_log.hpp"

#include "common/format/escape.hpp"
#include "common/support/text.hpp"

namespace cuprofile::test {
namespace {

Layout layout_of(const LogShape& shape) {
  ColumnSet columns;
  for (const std::string& option : shape.options) columns |= columns_of_option(option);
  return make_layout(shape.format, columns, shape.counters, is_among("strict", shape.options));
}

}  // namespace

MadeLog::MadeLog(const std::filesystem::path& path, const LogShape& shape) : formatter_(layout_of(shape)) {
  std::filesystem::create_directories(path.parent_path());
  file_.exceptions(std::ios::failbit | std::ios::badbit);
  file_.open(path, std::ios::binary);
  text(format_header({{}, shape.device, "Made GPU"}, formatter_.layout()));
}

MadeLog& MadeLog::kernel(std::string_view name, std::uint64_t start_ns, std::uint64_t length_ns,
                         const std::vector<std::uint64_t>& counters, std::uint32_t stream) {
  const std::string method = escape_method(name);
  const std::vector<CounterValue> values(counters.begin(), counters.end());
  const KernelShape shape{
      .grid = {1024, 1, 1}, .block = {block_threads, 1, 1}, .registers = 32, .occupancy_permille = 750};
  return add({.method = method, .kernel = shape, .counters = values}, start_ns, length_ns, stream);
}

MadeLog& MadeLog::copy(std::string_view method, std::uint64_t start_ns, std::uint64_t length_ns,
                       std::uint64_t bytes, std::uint32_t stream) {
  const Direction direction =
      contains(method, "HtoD") ? Direction::host_to_device : Direction::device_to_host;
  return add({.method = method, .transfer = Transfer{bytes, direction, HostMemory::pageable}}, start_ns,
             length_ns, stream);
}

MadeLog& MadeLog::text(std::string_view bytes) {
  file_ << bytes;
  return *this;
}

MadeLog& MadeLog::add(Row row, std::uint64_t start_ns, std::uint64_t length_ns, std::uint32_t stream) {
  row.start_ns = made_epoch_ns + start_ns;
  row.end_ns = row.start_ns + length_ns;
  row.stream = stream;
  row.timestamp_ns = start_ns;
  row.cputime_ns = 4321;
  return text(formatter_.format(row));
}

void write_notes(const std::filesystem::path& log, unsigned rank, unsigned world_size,
                 std::map<std::string, std::string> changes) {
  changes.insert({{"format", "1"},
                  {"run_id", "\"ompi:1\""},
                  {"started_ns", concat(made_epoch_ns)},
                  {"ended_in_order", "true"},
                  {"rank", concat(rank)},
                  {"world_size", concat(world_size)},
                  {"host", concat("node", rank)},
                  {"command", "[./app]"},
                  {"device", concat("{index: 0, uuid: GPU-", rank, "}")}});
  std::ofstream notes(log.string() + ".yaml");
  for (const auto& [key, value] : changes) notes << key << ": " << value << '\n';
}

std::filesystem::path rank_log(const std::filesystem::path& directory, unsigned rank) {
  return directory / concat("app.rank", rank, ".csv");
}

}  // namespace cuprofile::test
