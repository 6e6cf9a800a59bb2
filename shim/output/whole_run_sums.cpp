#include "shim/output/whole_run_sums.hpp"

#include <algorithm>
#include <cmath>

#include "common/format/side_tables.hpp"
#include "common/support/text.hpp"

namespace cuprofile {
namespace {

// Past this size of the table a new shape gets no line of its own. Names always do: the shim keeps each
// anyway.
constexpr std::size_t most_bytes_with_shapes = std::size_t{768} << 10;
constexpr std::size_t bytes_of_a_line = 112;
constexpr std::size_t bytes_of_a_counter = 24;
constexpr std::size_t bytes_of_a_period = 72;

std::string size_cell(const std::array<std::uint32_t, 3>& size) {
  return size[0] == 0 ? "" : concat(size[0], "x", size[1], "x", size[2]);
}

}  // namespace

// Names are told apart by their addresses, as they can be kilobytes long.
bool WholeRunSums::Key::operator==(const Key& other) const {
  return method.data() == other.method.data() && grid == other.grid && block == other.block &&
         slowed == other.slowed && sampled == other.sampled;
}

std::size_t WholeRunSums::Hash::operator()(const Key& key) const noexcept {
  auto hash = reinterpret_cast<std::uintptr_t>(key.method.data());
  for (const std::uint32_t part : {key.grid[0], key.grid[1], key.grid[2], key.block[0]})
    hash = hash * 1'000'003 + part;
  return hash;
}

void WholeRunSums::Total::add(unsigned __int128 value) {
  thousandths += value;
  ++launches;
}

std::string WholeRunSums::Total::cells() const {
  if (launches == 0) return ",,";
  std::string digits;
  for (auto rest = thousandths; rest > 0 || digits.size() < 4; rest /= 10)
    digits.insert(digits.begin(), static_cast<char>('0' + static_cast<int>(rest % 10)));
  digits.insert(digits.size() - 3, ".");
  if (digits.ends_with(".000")) digits.resize(digits.size() - 4);
  return concat(",", digits, ",", launches);
}

WholeRunSums::Sums& WholeRunSums::sums_of(Key key) {
  if (const auto known = sums_.find(key); known != sums_.end()) return known->second;
  if (line_bytes_ > most_bytes_with_shapes) key.grid = key.block = {};
  const auto [entry, is_new] = sums_.try_emplace(key);
  if (is_new) {
    entry->second.counters.resize(counters_.size());
    line_bytes_ += key.method.size() + bytes_of_a_line + bytes_of_a_counter * counters_.size();
  }
  return entry->second;
}

void WholeRunSums::add(const Row& row, bool slowed, bool sampled) {
  Key key{.method = row.method, .slowed = slowed, .sampled = sampled};
  if (row.kernel) {
    key.grid = row.kernel->grid;
    key.block = row.kernel->block;
  }
  Sums& sums = sums_of(key);
  const std::uint64_t ns = std::max<std::uint64_t>(row.end_ns - row.start_ns, 1);  // As in the log.
  ++sums.calls;
  sums.total_ns += ns;
  sums.min_ns = std::min(sums.min_ns, ns);
  sums.max_ns = std::max(sums.max_ns, ns);
  if (row.transfer) sums.bytes = sums.bytes.value_or(0) + row.transfer->bytes;
  if (row.kernel && row.kernel->occupancy_permille) sums.occupancy.add(*row.kernel->occupancy_permille);
  for (std::size_t c = 0; c < row.counters.size(); ++c) {
    if (const auto* count = std::get_if<std::uint64_t>(&row.counters[c])) {
      sums.counters[c].add(static_cast<unsigned __int128>(*count) * 1000);
    } else if (const auto* rate = std::get_if<double>(&row.counters[c]); rate != nullptr && *rate >= 0) {
      constexpr double largest = 1e24;
      sums.counters[c].add(static_cast<unsigned __int128>(std::round(std::min(*rate, largest) * 1000)));
    }
  }
  busy_.add(row.start_ns, row.start_ns + ns, slowed, sampled);
}

std::size_t WholeRunSums::expected_bytes() const {
  return line_bytes_ + bytes_of_a_period * busy_.periods().size();
}

std::string WholeRunSums::table() const {
  std::vector<std::string> lines;
  lines.reserve(sums_.size());
  for (const auto& [key, sums] : sums_) {
    std::string& line = lines.emplace_back(
        concat("work,", int{key.slowed}, ",", int{key.sampled}, ",", sums.total_ns, ",,,", key.method, ",",
               size_cell(key.grid), ",", size_cell(key.block), ",", sums.calls, ",", sums.min_ns, ",",
               sums.max_ns, ",", sums.bytes ? concat(*sums.bytes) : "", sums.occupancy.cells()));
    for (const Total& counter : sums.counters) line += counter.cells();
  }
  std::sort(lines.begin(), lines.end());

  std::string text(sums_table.columns);
  for (const std::string& counter : counters_) text += concat(",", counter, ",", counter, launches_suffix);
  text += '\n';
  for (const std::string& line : lines) text.append(line).push_back('\n');
  for (const auto& [key, period] : busy_.periods()) {
    text += concat("busy,", int{key.slowed}, ",", int{key.sampled}, ",", period.busy_ns, ",", period.start_ns,
                   ",", period.end_ns - period.start_ns, "\n");
  }
  return text;
}

}  // namespace cuprofile
