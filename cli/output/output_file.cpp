#include "cli/output/output_file.hpp"

#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <csignal>
#include <system_error>
#include <utility>

#include "cli/reader/log_reader.hpp"
#include "common/support/text.hpp"

namespace cuprofile::cli {
namespace fs = std::filesystem;
namespace {

[[noreturn]] void fail_to_write(const std::string& what) {
  throw std::system_error(errno, std::generic_category(), "cannot write " + what);
}

/// An earlier export does not count, as it can be made again.
bool is_log(const fs::path& path) {
  try {
    return fs::is_regular_file(path) && !LogReader(LogFile{path}).segment().exported;
  } catch (const std::runtime_error&) {
    return false;
  }
}

/// Whether it is a log's notes or one of its side tables, or a link to one.
bool lies_beside_a_log(const fs::path& path) {
  std::error_code ignored;
  const std::optional<fs::path> log = log_path_of(fs::weakly_canonical(path, ignored));
  return log && (is_log(without_gz(*log)) || is_log(without_gz(*log) + ".gz"));
}

std::atomic<const char*> unfinished_file = nullptr;

void remove_unfinished_file(int signal) {
  if (const char* path = unfinished_file) ::unlink(path);
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

/// A signal that is ignored, as under `nohup`, stays so.
void remove_on_signal(const char* path) {
  unfinished_file = path;
  for (const int signal :
       {SIGHUP, SIGINT, SIGQUIT, SIGPIPE, SIGALRM, SIGTERM, SIGUSR1, SIGUSR2, SIGXCPU, SIGXFSZ}) {
    if (std::signal(signal, remove_unfinished_file) == SIG_IGN) std::signal(signal, SIG_IGN);
  }
}

}  // namespace

void write_text(FILE* out, std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), out) != text.size()) fail_to_write("the output");
}

void flush_text(FILE* out) {
  if (std::fflush(out) != 0) fail_to_write("the output");
}

OutputFile::OutputFile(const fs::path& path, const std::vector<LogFile>& inputs) : path_(path) {
  if (path == "-") {
    file_ = stdout;
    return;
  }
  std::error_code ignored;
  const auto is_output = [&](const LogFile& log) { return fs::equivalent(log.path, path, ignored); };
  // `--html *.csv` is a slip that would take the first rank's log for the page's name.
  if (std::any_of(inputs.begin(), inputs.end(), is_output) || is_log(path)) {
    throw std::invalid_argument(path.string() + " is a log, and is not written over");
  }
  if (lies_beside_a_log(path))
    throw std::invalid_argument(path.string() + " belongs to a log, and is not written over");
  const fs::file_status status = fs::symlink_status(path, ignored);
  if (!fs::exists(status) || fs::is_regular_file(status)) {
    temporary_ = concat(path.string(), ".part", ::getpid());
    remove_on_signal(temporary_.c_str());
  }
  file_ = temporary_.empty() ? std::fopen(path.c_str(), "we") : std::fopen(temporary_.c_str(), "wxe");
  if (file_ != nullptr) return;
  unfinished_file = nullptr;
  fail();
}

OutputFile::~OutputFile() {
  if (file_ != nullptr && file_ != stdout) std::fclose(file_);
  if (!temporary_.empty()) ::unlink(temporary_.c_str());
  unfinished_file = nullptr;
}

void OutputFile::write(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), file_) != text.size()) fail();
}

void OutputFile::finish() {
  if (file_ == stdout ? std::fflush(file_) != 0 : std::fclose(std::exchange(file_, nullptr)) != 0) fail();
  if (!temporary_.empty() && std::rename(temporary_.c_str(), path_.c_str()) != 0) fail();
  unfinished_file = nullptr;
  temporary_.clear();
}

void OutputFile::fail() const { fail_to_write(path_.string()); }

}  // namespace cuprofile::cli
