// Logs that are no plain file, and files that cannot take the log.
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <utility>

#include "tests/shim/job.hpp"

using namespace cuprofile::test;
namespace fs = std::filesystem;

namespace {

class Fifo {
 public:
  explicit Fifo(const fs::path& path) : path_(path) { mkfifo(path.c_str(), 0600); }
  ~Fifo() { close_reader(); }

  void open_reader() { reader_ = open(path_.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC); }
  void close_reader() { close(std::exchange(reader_, -1)); }

  /// All that has come so far.
  const std::string& received() {
    std::array<char, 4096> bytes{};
    for (ssize_t size = 0; (size = read(reader_, bytes.data(), bytes.size())) > 0;)
      text_.append(bytes.data(), size);
    return text_;
  }

 private:
  fs::path path_;
  int reader_ = -1;
  std::string text_;
};

Log log_from(const std::string& text) {
  const TempDir directory;
  write_file(directory / "log", text);
  return Log(directory / "log");
}

Outcome run_in_shell(Job& job, const std::string& line) {
  preload_sanitizer(job);
  Process shell({"sh", "-c", line, fake_app}, job.variables(), job.path());
  return finish(shell);
}

}  // namespace

TEST_CASE("an inherited descriptor is written as given: no suffix, no truncation, no notes") {
  for (const char* name : {"/dev/stdout", "/dev/fd/1", "/proc/self/fd/1"}) {
    CAPTURE(name);
    Job job;
    job.as_rank(3).set("CUDA_PROFILE_LOG", name);
    CHECK(run_in_shell(job,
                       "\"$0\" 'print before; launch k; sync; await go; print after' > out &"
                       "until grep -qs ^k, out; do sleep 0.01; done; touch go; wait")
              .err == "");
    const Strings lines = lines_of(read_file(job.path("out")));
    REQUIRE(lines.size() == 9);
    CHECK(lines[0] == "before");
    CHECK(lines[7].starts_with("k,5.000,"));
    CHECK(lines[8] == "after");
    CHECK(job.files() == Strings{"go", "out"});
  }
}

TEST_CASE("a log on /dev/stderr has no notes, so messages stand between its lines") {
  Job job("nonsense");
  const Strings lines = job.set("CUDA_PROFILE_LOG", "/dev/stderr").run("launch k");
  REQUIRE(lines.size() == 9);
  CHECK(lines.front().starts_with("cuprofile: "));
  CHECK(lines.back().starts_with("k,5.000,"));
  CHECK(job.files() == Strings{});
}

TEST_CASE("where stderr is the log's own file, messages go to the notes alone") {
  Job job("nonsense;gld_coherent");
  run_in_shell(job, "\"$0\" 'launch k' 2> app.csv");
  CHECK(job.log().methods() == Strings{"k"});
  CHECK_FALSE(has(job.log().text, "cuprofile"));
  CHECK(job.log().notes.says("nonsense"));
}

TEST_CASE("/dev/null takes a log") {
  Job job;
  CHECK(job.as_rank(1).set("CUDA_PROFILE_LOG", "/dev/null").run("launch k") == Strings{});
}

TEST_CASE("a FIFO gets the whole log, and no notes") {
  Job job;
  Fifo fifo(job.path("app.csv"));
  fifo.open_reader();
  const auto process = job.as_rank(3).start("launch k n=5000; await go");
  CHECK(eventually([&] { return lines_of(fifo.received()).size() == 5006; }));
  job.touch("go");
  CHECK(finish(*process).err == "");
  CHECK(log_from(fifo.received()).where("method", "k").size() == 5000);
  CHECK(job.files() == Strings{"app.csv", "go"});
}

TEST_CASE("a FIFO that nobody reads never blocks the job") {
  Job job;
  Fifo fifo(job.path("app.csv"));
  SUBCASE("never opened") {}
  SUBCASE("opened and never read") { fifo.open_reader(); }
  const Strings messages = job.run("launch k n=20000; sync");
  INFO(messages);
  CHECK(messages.size() >= 1);
  CHECK(messages.size() <= 2);
  CHECK(has(messages.back(), "records lost"));
  CHECK((fifo.received().empty() || fifo.received().back() == '\n'));
}

TEST_CASE("a closed pipe gives a message and no SIGPIPE") {
  Job job;
  Fifo fifo(job.path("app.csv"));
  fifo.open_reader();
  const auto process = job.start("launch a; await go; repeat 5 { launch b n=100; sync }; print done");
  CHECK(eventually([&] { return has(fifo.received(), "\na,"); }));
  fifo.close_reader();
  job.touch("go");
  const Outcome outcome = finish(*process);
  CHECK(outcome.status == 0);
  CHECK(outcome.out == "done\n");
  CHECK(said_once(lines_of(outcome.err), "Broken pipe"));
}

TEST_CASE("a message to a stderr that is closed, or a closed pipe, harms nothing") {
  Job job("nonsense;gld_coherent");
  SUBCASE("closed") { CHECK(run_in_shell(job, "\"$0\" 'launch k' 2>&-").status == 0); }
  SUBCASE("a closed pipe") {
    const std::string line =
        "{ \"$0\" 'await go; launch k' 2>&1; echo $? > status; } | { exec <&-; touch go; }";
    run_in_shell(job, line);
    CHECK(read_file(job.path("status")) == "0\n");
  }
  CHECK(job.log().methods() == Strings{"k"});
  CHECK(job.log().header.size() == 6);
}

TEST_CASE("no message goes into a file of the job that has the number of a closed stderr") {
  Job job("gld_coherent");
  SUBCASE("closed from the start") {
    CHECK(run_in_shell(job, "\"$0\" 'init; hold own; launch k' 2>&-").status == 0);
  }
  SUBCASE("closed by the job") { job.run("init; close 2; hold own cloexec; launch k"); }
  CHECK(read_file(job.path("own")) == "");
  CHECK(has(read_file(job.path("app.csv.yaml")), "counting slows each kernel"));
}

TEST_CASE("a job that has redirected its stderr gets the messages there") {
  const Job job("gld_coherent");
  job.run("init; close 2; hold errors; launch k");
  CHECK(has(read_file(job.path("errors")), "cuprofile: counting slows each kernel"));
}

TEST_CASE("what the job prints to a closed stdout or stderr reaches none of the shim's files") {
  Job job;
  job.fail("").set("FAKE_PRINT_IN_OPEN", "stray\n");
  CHECK(run_in_shell(job, "\"$0\" 'launch k' >&- 2>&-").status == 0);
  CHECK(job.log().methods() == Strings{"k"});
  for (const std::string& name : job.files()) {
    CAPTURE(name);
    CHECK_FALSE(has(read_file(job.path(name)), "stray"));
  }
}

TEST_CASE("the log does not take the place of a closed stdout") {
  Job job;
  const auto process = job.start("close 1; launch k; await go");
  REQUIRE(job.await_rows(1));
  CHECK_FALSE(fs::exists("/proc/" + std::to_string(process->pid()) + "/fd/1"));
}

TEST_CASE("a program that closes every descriptor keeps its log, and its own files") {
  Job job;
  std::string script = "launch a; await go;";
  for (int fd = 3; fd < 10; ++fd) script += "close " + std::to_string(fd) + ";";
  const auto process = job.start(script + "repeat 7 { hold own }; launch b");
  REQUIRE(job.await_rows(1));
  job.touch("go");
  CHECK(finish(*process).status == 0);
  CHECK(job.log().methods() == Strings{"a", "b"});
  CHECK(read_file(job.path("own")) == "");
}

TEST_CASE("a log stops at maxlogsize, says so, and counts the rest") {
  Job job("maxlogsize 10K");
  const Strings messages = job.run("launch k n=1000; copy DtoH; launch k n=1000");
  const Log log = job.log();
  CHECK(said_once(messages, "maxlogsize"));
  CHECK(log.text.size() <= 10240);
  CHECK(log.text.size() > 10000);
  CHECK(log.ends_in_whole_line());
  CHECK(log.notes.number("rows") == log.size());
  CHECK(log.notes.number("lost.size_limit") == 2001 - log.size());
  CHECK(has(log.notes["cut_off"], "maxlogsize"));
}

TEST_CASE("a short write leaves whole lines, raises no SIGXFSZ, and is counted") {
  Job job;
  const Strings messages = job.run("filelimit 10000; repeat 4 { launch k n=500; sync }");
  const Log log = job.log();
  CHECK(said_once(messages, "File too large"));
  CHECK(log.ends_in_whole_line());
  CHECK(log.text.size() > 9900);
  CHECK(log.notes.number("rows") == log.size());
  CHECK(log.notes.number("lost.write_failed") == 2000 - log.size());
}

TEST_CASE("a full disk gives one message, and lost rows are counted") {
  Job job;
  const Strings messages = job.set("CUDA_PROFILE_LOG", "/dev/full").run("repeat 4 { launch k n=500; sync }");
  CHECK(said_once(messages, "No space left"));
  CHECK(said_once(messages, "2000"));
}

TEST_CASE("a directory under the log's name costs no row") {
  const Job job;
  fs::create_directory(job.path("app.csv"));
  CHECK(said_once(job.run("launch k"), "is no regular file, so this process writes"));
  CHECK(job.log(job.logs().at(0)).methods() == Strings{"k"});
}

TEST_CASE("a log that cannot be created gives one message with its cause") {
  Job job;
  std::string script = "launch k; sync; launch k";
  std::string cause;
  SUBCASE("a read-only directory") {
    fs::permissions(job.path(), fs::perms(0555));
    script = "init; unprivileged;" + script;
    cause = "Permission denied";
    job.without_leak_check();  // The leak check needs the privileges.
  }
  SUBCASE("a file in place of its directory") {
    job.set("CUDA_PROFILE_LOG", "file/app.csv").touch("file");
    cause = "Not a directory";
  }
  SUBCASE("too long a name") {
    job.set("CUDA_PROFILE_LOG", std::string(300, 'x') + "app.csv");
    cause = "too long";
  }
  const Strings messages = job.run(script);
  CHECK(said_once(messages, cause));
  CHECK(messages.size() <= 2);
  CHECK(job.logs() == Strings{});
  fs::permissions(job.path(), fs::perms::owner_all);
}

TEST_CASE("a file system that stalls for good holds up neither the job nor its exit") {
  const Strings calls{"open", "stat", "write", "rename", "lock"};
  in_parallel(calls.size(), [&](std::size_t i) {
    CAPTURE(calls[i]);
    const Outcome outcome = Job().fail(calls[i] + "=hang").attempt("launch k; sync; launch k; exit 4");
    CHECK(outcome.status == 4);
    CHECK(outcome.err != "");
  });
}
