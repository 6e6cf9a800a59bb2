// Counters and source lines that follow by arithmetic, most of them for the program in linked/.

#include <algorithm>

#include "common/support/text.hpp"
#include "tests/gpu/probes.hpp"

namespace cuprofile::test {
namespace {

constexpr long warps_in_block = 8;
const Strings counters{"gld_coherent", "gld_incoherent", "gst_coherent", "gst_incoherent"};

/// A line that touches global memory, with a warp's sectors.
struct Access {
  std::string prefix;  ///< Of its two counters.
  std::string file;
  std::string text;
  long ideal;
  long needed;

  long sectors(const std::string& counter) const {
    if (!counter.starts_with(prefix)) return 0;
    return counter.ends_with("_coherent") ? ideal : needed - ideal;
  }
};

struct Kernel {
  std::string method;
  std::vector<long> blocks;  ///< Of its launches in one round.
  std::vector<Access> accesses;
  bool shares_functions = false;
};

Kernel gather(const char* mangled_type, long bytes, long stride, const std::vector<long>& blocks) {
  return {concat("_Z6gatherI", mangled_type, "Li", stride, "EEvPKT_PS0_"),
          blocks,
          {{"gld", "templates.cu", "from[stride * place()]", bytes, std::min(32L, bytes * stride)},
           {"gst", "templates.cu", "= gathered", bytes, bytes}}};
}

std::vector<Kernel> kernels() {
  const Access inlined{"gld", "linked.cuh", "from[4 * place()]", 4, 16};
  const Access near{"gld", "functions.cu", "near_load", 4, 4};
  const Access far{"gld", "functions.cu", "far_load", 4, 32};
  return {
      gather("f", 4, 1, {1}),
      gather("f", 4, 2, {2, 6}),
      gather("f", 4, 8, {3}),
      gather("d", 8, 2, {4}),
      gather("c", 1, 4, {5}),
      {"own_inline",
       {7},
       {inlined,
        {"gld", "inlined.cu", "place() + 1", 4, 5},
        {"gst", "inlined.cu", "inlined + shifted", 4, 4}}},
      {"toolkit_inline",
       {7},
       {{"gld", "inlined.cu", "__ldg", 4, 32},
        {"gld", "inlined.cu", "__ldcs", 4, 8},
        {"gst", "inlined.cu", "__stcg", 4, 8}}},
      {"calls_by_pointer", {8, 12}, {far, {"gst", "callers.cu", "pointed_at + 1", 4, 4}}, true},
      {"calls_far", {9, 11}, {far, {"gst", "functions.cu", "plain_store", 4, 4}}, true},
      {"calls_all", {10}, {near, far, inlined, {"gst", "callers.cu", "sum + 1", 4, 4}}, true},
  };
}

/// "FILE:LINE" of the first line with this text.
std::string place_of(const std::string& file, const std::string& text) {
  const Strings lines = lines_of(read_file(in_checkout("tests/gpu/" + file)));
  const auto found = std::find_if(lines.begin(), lines.end(), [&](auto& line) { return has(line, text); });
  REQUIRE_MESSAGE(found != lines.end(), text, " is not in ", file);
  return concat(std::filesystem::path(file).filename().string(), ":", found - lines.begin() + 1);
}

/// "FILE:LINE=COUNT" for each line of a kernel at which the counter is not 0, sorted.
Strings counts_by_line(const Table& lines, const std::string& method, const std::string& counter) {
  Strings counts;
  for (const auto& row : lines.where("method", method).rows) {
    if (!row.contains(counter) || number(row.at(counter)) == 0) continue;
    const std::string file = std::filesystem::path(row.at("file")).filename();
    counts.push_back(concat(file, ":", row.at("line"), "=", row.at(counter)));
  }
  std::sort(counts.begin(), counts.end());
  return counts;
}

/// Each row has the right counts or none. Returns the warps of those with counts.
long check_rows(const Table& rows, const Kernel& kernel) {
  long counted_warps = 0;
  for (std::size_t i = 0; i < rows.rows.size(); ++i) {
    const long warps = warps_in_block * kernel.blocks[i % kernel.blocks.size()];
    const bool counted = !rows.column(counters[0])[i].empty();
    for (const std::string& counter : counters) {
      long sectors = 0;
      for (const Access& access : kernel.accesses) sectors += warps * access.sectors(counter);
      CHECK_MESSAGE(rows.column(counter)[i] == (counted ? std::to_string(sectors) : ""), counter);
    }
    if (counted) counted_warps += warps;
  }
  return counted_warps;
}

void check_lines(const Table& lines, const Kernel& kernel, long counted_warps) {
  for (const std::string& counter : counters) {
    Strings expected;
    for (const Access& access : kernel.accesses) {
      const long sectors = counted_warps * access.sectors(counter);
      if (sectors > 0)
        expected.push_back(concat(place_of("linked/" + access.file, access.text), "=", sectors));
    }
    std::sort(expected.begin(), expected.end());
    CHECK_MESSAGE(counts_by_line(lines, kernel.method, counter) == expected, counter);
  }
}

void check_linked(const std::string& program, const std::string& sampling) {
  constexpr long rounds = 3;
  const GpuJob job(concat(coalescing, ";sourcelines;", sampling));
  job.run({in_build("tests/gpu/" + program), "all_files", std::to_string(rounds)});
  const Log log = job.log();
  const Table lines = read_table(job.path("app.csv.lines.csv"));
  check_nothing_lost(log);

  for (const Kernel& kernel : kernels()) {
    INFO(kernel.method, " ", sampling);
    const Table rows = log.where("method", kernel.method);
    CHECK(rows.rows.size() == rounds * kernel.blocks.size());
    const long counted_warps = check_rows(rows, kernel);
    // With -G the toolkit's intrinsics are not inlined: they are shared functions, with lines of their own.
    const bool calls_toolkit = program.ends_with("debug") && kernel.method == "toolkit_inline";
    if (!calls_toolkit) check_lines(lines, kernel, counted_warps);
    if (!calls_toolkit && !kernel.shares_functions) CHECK(counted_warps > 0);
  }

  const long uncounted = log.where("gld_coherent", "").size() - log.where("occupancy", "").size();
  CHECK(log.notes.total("uncounted") == uncounted);
  if (!sampling.empty()) return;
  if (uncounted > 0) MESSAGE(uncounted, " launches were not counted: ", log.notes.all_below("messages"));
  check_probe(log, "after", {5, 6});
}

TEST_SUITE("shared" * doctest::skip(no_gpu())) {
  TEST_CASE("each kernel of one file has its own source lines") {
    const GpuJob job(coalescing + ";sourcelines");
    job.run(scenario("table"));
    const Table lines = read_table(job.path("app.csv.lines.csv"));
    for (const std::string kernel :
         {"copy_float", "copy_float4", "copy_char", "load_strided", "load_shifted", "load_uniform"}) {
      const std::string place = place_of("programs/counted.cu", concat("void ", kernel, "("));
      CHECK(counts_by_line(lines, kernel, "gld_coherent") ==
            Strings{concat(place, "=", cell(job.log(), kernel, "gld_coherent"))});
    }
  }

  TEST_CASE("a program of several files has the right counts on the right lines") {
    check_linked("gpu_linked", "");
    check_linked("gpu_linked", "countersample 2");
  }

  TEST_CASE("so has its build for the debugger") {
    check_linked("gpu_linked_debug", "");
    check_linked("gpu_linked_debug", "countersample 2");
  }
}

}  // namespace
}  // namespace cuprofile::test
