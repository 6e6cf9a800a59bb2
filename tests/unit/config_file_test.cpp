// Configs as people save them: the clean file's result, or a message that names the cause.

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <thread>

#include "common/support/file.hpp"
#include "tests/unit/support.hpp"

namespace cuprofile::test {
namespace {

constexpr std::u32string_view clean = U"# Gr\u00f6\u00dfe\ntimestamp\nprofilelogformat CSV\nbranch\nbogus\n";
constexpr const char* clean_effect =
    "timestamp,method,gputime,cputime,occupancy,branch,streamid,gpustarttimestamp\n"
    "NV_Warning: Ignoring the invalid profiler config option: bogus";

Settings settings_at(const std::string& path) {
  return load_settings(environment_of({{"CUDA_PROFILE_CONFIG", path}}));
}

Settings settings_from(const std::string& bytes) {
  const TempDir dir;
  write_file(dir / "a.cfg", bytes);
  return settings_at(dir / "a.cfg");
}

std::string error_of(const Settings& settings) { return settings.config_error.value_or("no error"); }

/// `width` bytes for each character; one byte makes Latin-1.
std::string encoded(std::u32string_view text, int width, bool big_endian = false) {
  std::string bytes;
  for (const char32_t c : text) {
    for (int i = 0; i < width; ++i) bytes += static_cast<char>(c >> 8 * (big_endian ? width - 1 - i : i));
  }
  return bytes;
}

void check_like_clean(const std::string& bytes) {
  const Settings settings = settings_from(bytes);
  CHECK(settings.complaints == Names{});
  CHECK(effect_of(settings.config) == clean_effect);
  CHECK(settings.config.rejections.at(0).entry.origin.ends_with("a.cfg:5"));
}

TEST_CASE("Latin-1, and UTF-16 and UTF-32 with the mark of either byte order") {
  const std::u32string marked = U"\ufeff" + std::u32string(clean);
  check_like_clean(encoded(clean, 1));
  for (const bool big_endian : {false, true}) {
    check_like_clean(encoded(marked, 2, big_endian));
    check_like_clean(encoded(marked, 4, big_endian));
  }
  check_like_clean(encoded(U"\ufeff#\r\ntimestamp\r\nprofilelogformat\u00a0CSV\r\nbranch\r\nbogus", 2));
}

TEST_CASE("the line ends of Windows, DOS, old Macs and word processors") {
  check_like_clean("\xef\xbb\xbf#\r\ntimestamp\r\nprofilelogformat CSV\r\nbranch\r\nbogus\r\n\x1a");
  check_like_clean("#\rtimestamp\rprofilelogformat CSV\rbranch\rbogus");
  check_like_clean("#\u2029timestamp\u2028profilelogformat CSV\u2028branch\u2029bogus");
}

TEST_CASE("blanks and invisible marks pasted from a web page") {
  check_like_clean(
      "#\n\u00a0\u00a0time\u00adstamp\u200b\nprofilelogformat\u00a0CSV\u202f# c\n\u3000branch\nbogus");
  check_like_clean("#\n\xa0timestamp\nprofilelogformat\xa0\x43SV\nbranch\xa0\nbogus");
}

TEST_CASE("a file that is not plain text is refused with the cause") {
  CHECK_CONTAINS(error_of(settings_from(read_file("/proc/self/exe").substr(0, 4096))), "no text file");
  for (const bool big_endian : {false, true})
    CHECK_CONTAINS(error_of(settings_from(encoded(clean, 2, big_endian))), "without a byte order mark");
  CHECK_CONTAINS(error_of(settings_from(encoded(U"\ufeffbranch", 2) + "x")), "middle of a character");
  CHECK_CONTAINS(error_of(settings_from(encoded(U"\ufeffbranch", 2) + "\xdc\xdc")), "not valid UTF-16");
  CHECK_CONTAINS(error_of(settings_from("{\\rtf1\\ansi\nbranch\\\n}")), "save it as plain text");
}

TEST_CASE("a missing file and a directory give one message, and the defaults") {
  const TempDir dir;
  const Settings missing = settings_at(dir / "no\nsuch.cfg");
  CHECK(missing.complaints ==
        Names{concat("cannot read the config ", dir.path().string(),
                     "/no%0Asuch.cfg: No such file or directory; timings go on without it")});
  CHECK(effect_of(missing.config) == "method,gputime,cputime,occupancy");
  CHECK_CONTAINS(error_of(settings_at(dir.path())), "it is a directory");
}

TEST_CASE("1 MiB is read, and a byte more is refused whole") {
  std::string bytes = "branch\n";
  bytes.resize(1 << 20, '#');
  CHECK(settings_from(bytes).config.counters.size() == 1);
  const Settings refused = settings_from(bytes + "#");
  CHECK_CONTAINS(error_of(refused), "larger than 1 MiB");
  CHECK(refused.config.counters.empty());
  CHECK_CONTAINS(error_of(settings_at("/dev/zero")), "larger than 1 MiB");
}

TEST_CASE("/dev/null is an empty config") { CHECK(settings_at("/dev/null").complaints == Names{}); }

TEST_CASE("a pipe, as the shell's <(...) gives it") {
  int ends[2];
  REQUIRE(pipe(ends) == 0);
  const Descriptor reading(ends[0]);
  write_fully(Descriptor(ends[1]).get(), encoded(clean, 1));
  CHECK(effect_of(settings_at(concat("/dev/fd/", reading.get())).config) == clean_effect);
}

TEST_CASE("a FIFO") {
  const TempDir dir;
  const std::string path = dir / "fifo";
  REQUIRE(mkfifo(path.c_str(), 0600) == 0);

  SUBCASE("whose writer comes late and writes in pieces") {
    const std::jthread writer([&] {
      std::this_thread::sleep_for(std::chrono::milliseconds(150));
      const Descriptor file = open_file(path, O_WRONLY);
      write_fully(file.get(), encoded(clean.substr(0, 12), 1));
      std::this_thread::sleep_for(std::chrono::milliseconds(150));
      write_fully(file.get(), encoded(clean.substr(12), 1));
    });
    CHECK(effect_of(settings_at(path).config) == clean_effect);
  }
  SUBCASE("whose writer has left") {
    const Descriptor keeps_the_bytes = open_file(path, O_RDONLY | O_NONBLOCK);
    write_file(path, encoded(clean, 1));
    CHECK(effect_of(settings_at(path).config) == clean_effect);
  }
  SUBCASE("without a writer does not hang the job") {
    CHECK_CONTAINS(error_of(settings_at(path)), "did not end within 5 s");
  }
}

TEST_CASE("the ready configs have no rejected entry") {
  std::size_t count = 0;
  for (const auto& file : std::filesystem::directory_iterator(source_path("configs"))) {
    if (file.path().extension() != ".cfg") continue;
    CAPTURE(file.path());
    const Settings settings = settings_at(file.path());
    CHECK(settings.config.entries > 0);
    CHECK(all_rejections(settings.config, plan_counters(settings.config)).empty());
    ++count;
  }
  CHECK(count >= 5);
}

}  // namespace
}  // namespace cuprofile::test
