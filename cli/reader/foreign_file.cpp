#include "cli/reader/foreign_file.hpp"

#include <algorithm>

#include "common/support/text.hpp"

namespace cuprofile::cli {
namespace {

using namespace std::string_view_literals;

struct Signature {
  std::string_view bytes;
  std::string_view kind;
  std::size_t offset = 0;
};

constexpr Signature file_starts[] = {
    {"\xFD\x37zXZ", "it is packed with xz; unpack it, or pipe it from xzcat to 'cuprofile report -'"},
    {"\x28\xB5\x2F\xFD",
     "it is packed with zstd; unpack it, or pipe it from zstdcat to 'cuprofile report -'"},
    {"BZh", "it is packed with bzip2; unpack it, or pipe it from bzcat to 'cuprofile report -'"},
    {"PK\3\4", "it is a zip archive; unpack it, and name the directory"},
    {"ustar", "it is a tar archive; unpack it, and name the directory", 257},
    {"SQLite format 3", "it is an SQLite database, as nvprof -o writes; the Visual Profiler opens those"},
    {"NVIDIA Tegra Profiler Report", "it is a report of Nsight Systems; nsys stats reads it"},
    {"NVR\0"sv, "it is a report of Nsight Compute; ncu --import reads it"},
    {"\177ELF", "it is a program; 'cuprofile run --summary' profiles one"},
};

constexpr std::string_view of_nvprof =
    "it is nvprof's output; profile the job with 'cuprofile run', which takes nvprof's flags";
constexpr std::string_view of_nsight_compute =
    "it is Nsight Compute's output; 'cuprofile run --metrics' takes the same metrics";

constexpr Signature line_parts[] = {
    {"== NVPROF is profiling", of_nvprof},
    {"== Profiling result:", of_nvprof},
    {R"x("Time(%)","Time","Calls")x", of_nvprof},
    {R"("Start","Duration",)", of_nvprof},
    {R"("Kernel","Invocations",)", of_nvprof},
    {R"("Device","Context","Stream","Kernel")", of_nvprof},
    {"==PROF== ", of_nsight_compute},
    {R"("ID","Process ID",)", of_nsight_compute},
    {"Time (%),Total Time (ns),", "it is Nsight Systems' output; profile the job with 'cuprofile run'"},
};

}  // namespace

std::string_view foreign_kind_of(std::string_view line, bool is_first) {
  for (const Signature& start : file_starts) {
    if (is_first && line.substr(std::min(start.offset, line.size())).starts_with(start.bytes))
      return start.kind;
  }
  for (const Signature& part : line_parts) {
    if (contains(line, part.bytes)) return part.kind;
  }
  return {};
}

}  // namespace cuprofile::cli
