#include "tests/viewer/nvvp.hpp"

#include <cxxabi.h>

#include <memory>
#include <utility>

#include "tests/unit/cells.hpp"
#include "tests/unit/support.hpp"

namespace cuprofile::test {
namespace {

namespace fs = std::filesystem;

std::string nvvp_prefix() { return process_environment("CUPROFILE_NVVP"); }

std::string between(const std::string& text, const std::string& open, const std::string& close) {
  const std::size_t found = text.find(open);
  REQUIRE_MESSAGE(found != std::string::npos, text);
  const std::size_t start = found + open.size();
  return text.substr(start, text.find(close, start) - start);
}

/// kernel "step()" start=0 duration=86064 grid=[8, 1, 1] ... dynamic=0 [branch=4, divergent_branch=1]
Interval parse_interval(const std::string& line, const std::string& stream) {
  Interval interval{.name = between(line, "\"", "\" start="),
                    .start_ns = std::stoull(between(line, " start=", " ")),
                    .duration_ns = std::stoull(between(line, " duration=", " ")),
                    .stream = stream,
                    .details = line.substr(line.find(' ', line.find(" duration=") + 1) + 1)};
  if (const std::size_t list = interval.details.find(" ["); list != std::string::npos) {
    for (const std::string_view counter : split(std::string_view(interval.details).substr(list), "[], ")) {
      interval.counters.emplace(counter.substr(0, counter.find('=')), counter.substr(counter.find('=') + 1));
    }
    interval.details.resize(list);
  }
  return interval;
}

/// How the viewer's name for a method begins. It spells template arguments in a way of its own.
std::string start_of_shown_name(const std::string& method) {
  if (method.starts_with("memcpy")) return "Memcpy " + method.substr(6, 4);
  const std::unique_ptr<char, void (*)(void*)> demangled(
      method.starts_with("_Z") ? abi::__cxa_demangle(method.c_str(), nullptr, nullptr, nullptr) : nullptr,
      std::free);
  if (!demangled) return method;
  const std::string name = demangled.get();
  return name.substr(0, name.find_first_of("<(") + 1);
}

/// By their start.
std::multimap<std::uint64_t, Cells> rows_of(const fs::path& log) {
  Layout columns{.format = Format::csv, .columns = {Column::counters}};
  std::multimap<std::uint64_t, Cells> rows;
  for (const std::string& line : lines_of(read_file(log))) {
    if (line.starts_with('#') || line.starts_with("NV_Warning")) continue;
    if (columns.counters.empty()) {
      for (const std::string_view name : split(line, ",")) columns.counters.emplace_back(name);
    } else {
      const Cells cells = cells_of(line, columns);
      rows.emplace(std::stoull(cells.at("gpustarttimestamp"), nullptr, 16), cells);
    }
  }
  return rows;
}

}  // namespace

bool have_nvvp() {
  return !shared_dir().empty() && !nvvp_prefix().empty() && fs::exists(nvvp_prefix() + "/check");
}

std::vector<Timeline> import_each(const std::vector<fs::path>& logs) {
  Names command = {"bash", shared_dir() / "nvvp/import.sh", nvvp_prefix(), "--each", "--dump"};
  command.insert(command.end(), logs.begin(), logs.end());
  const Outcome outcome = Process(command, {{"NVVP_TIMEOUT", "600"}}, ".").wait(std::chrono::minutes(11));
  REQUIRE_MESSAGE(outcome.status == 0, (outcome.out + outcome.err));

  std::vector<Timeline> timelines;
  Timeline timeline;
  std::string stream;
  for (const std::string& indented : lines_of(outcome.out)) {
    const std::string line(trim(indented));
    if (line.starts_with("Stream ")) stream = line.substr(7);
    if (line.starts_with("kernel \"") || line.starts_with("copy \""))
      timeline.push_back(parse_interval(line, stream));
    if (!line.starts_with("OK rows=")) continue;
    std::stable_sort(timeline.begin(), timeline.end(),
                     [](const Interval& a, const Interval& b) { return a.start_ns < b.start_ns; });
    timelines.push_back(std::exchange(timeline, {}));
  }
  REQUIRE(timelines.size() == logs.size());
  return timelines;
}

void check_shows(const Timeline& timeline, const fs::path& log) {
  CAPTURE(log);
  const std::multimap<std::uint64_t, Cells> rows = rows_of(log);
  REQUIRE(timeline.size() == rows.size());
  for (const auto& [start, cells] : rows) {
    const std::uint64_t offset = start - rows.begin()->first;
    const std::string stream = cells.at("streamid");
    const auto shown = std::find_if(timeline.begin(), timeline.end(), [&](const Interval& interval) {
      return interval.start_ns == offset && interval.stream == stream;
    });
    REQUIRE_MESSAGE(shown != timeline.end(), concat("no bar at ", offset, " on stream ", stream));
    CHECK_MESSAGE(shown->name.starts_with(start_of_shown_name(cells.at("method"))), shown->name);
    CHECK(shown->duration_ns == std::stoull(join(split(cells.at("gputime"), "."), "")));
    Cells counters = cells;
    std::erase_if(counters,
                  [](const auto& cell) { return !find_counter(cell.first).value_or(CounterInfo{}).viewer; });
    CHECK(shown->counters == counters);
  }
}

}  // namespace cuprofile::test
