#include "common/support/process.hpp"

#include <sys/utsname.h>
#include <unistd.h>

#include <array>

#include "common/support/file.hpp"
#include "common/support/text.hpp"

namespace cuprofile {
namespace {

std::vector<std::string> read_strings(pid_t pid, std::string_view file) {
  const std::string bytes = read_small_file(concat("/proc/", pid, "/", file)).value_or("");
  std::vector<std::string> strings;
  for (std::size_t start = 0; start < bytes.size(); start += strings.back().size() + 1) {
    strings.emplace_back(bytes.c_str() + start);
  }
  return strings;
}

}  // namespace

std::optional<ProcessInfo> inspect_process(pid_t pid) {
  // Fields as proc(5) numbers them. The name, field 2, may hold blanks and brackets.
  constexpr std::size_t state = 3, parent = 4, flags = 9, start_time = 22;
  constexpr unsigned pf_forknoexec = 0x40;

  const std::string stat = read_small_file(concat("/proc/", pid, "/stat")).value_or("");
  const std::size_t name_start = stat.find('(');
  const std::size_t name_end = stat.rfind(')');
  if (name_start == std::string::npos || name_end == std::string::npos) return std::nullopt;
  const std::vector<std::string_view> fields = split(std::string_view(stat).substr(name_end + 1), " ");
  if (fields.size() <= start_time - state) return std::nullopt;
  return ProcessInfo{
      .pid = pid,
      .parent = parse_number<pid_t>(fields[parent - state]).value_or(0),
      .started = parse_number<std::uint64_t>(fields[start_time - state]).value_or(0),
      .name = stat.substr(name_start + 1, name_end - name_start - 1),
      .forked_without_exec = (parse_number<unsigned>(fields[flags - state]).value_or(0) & pf_forknoexec) != 0,
      .zombie = fields[0] == "Z",
  };
}

std::vector<std::string> command_line(pid_t pid) { return read_strings(pid, "cmdline"); }

bool started_with(pid_t pid, const std::string& assignment) {
  return is_among(assignment, read_strings(pid, "environ"));
}

std::string host_name() {
  utsname names{};
  return uname(&names) == 0 && names.nodename[0] != '\0' ? names.nodename : "localhost";
}

std::string working_directory() {
  std::array<char, 4096> path{};
  return getcwd(path.data(), path.size()) != nullptr ? path.data() : "";
}

}  // namespace cuprofile
