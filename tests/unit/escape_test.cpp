#include "common/format/escape.hpp"

#include <yaml-cpp/yaml.h>

#include "common/support/utf8.hpp"
#include "tests/unit/support.hpp"

namespace cuprofile::test {
namespace {

TEST_CASE("mangled and plain names come out unchanged") {
  for (const std::string name : {"_ZN6thrust6kernelIfLi4EEEvPT_", "triton_poi_fused_0", "$kernel.clone.1"}) {
    CHECK(escape_method(name) == name);
  }
}

TEST_CASE("a name can neither break a row nor pass for a header line") {
  CHECK(escape_method("a,b\n\"c\" ] 5%") == "a%2Cb%0A%22c%22%20%5D%205%25");
  CHECK(escape_method("# CUDA_DEVICE") == "%23%20CUDA_DEVICE");
  CHECK(escape_method("NV_Warning:") == "%4EV_Warning:");
  CHECK(escape_method("method") == "%6Dethod");
  CHECK(escape_method("") == "(unnamed)");
  CHECK(escape_cell("my file, v2.cu") == "my file%2C v2.cu");
}

TEST_CASE("a % that starts no escape stays") {
  for (const std::string cell : {"%", "a%4", "%zz", "%4z", "%-1", "100% "})
    CHECK(unescape_cell(cell) == cell);
}

TEST_CASE("property: escaping can be undone, and leaves no separator") {
  for_seeds(2000, [](Random& random) {
    std::string name = random.pick({"#", "NV_", "%41", "k"});
    name += random.bytes(20);
    CHECK(unescape_cell(escape_method(name)) == name);
    CHECK(unescape_cell(escape_cell(name)) == name);
    CHECK(escape_method(name).find_first_of(std::string_view(",\"\n\r\t []\0", 9)) == std::string::npos);
    CHECK(escape_cell(name).find_first_of(std::string_view(",\"\n\r\0", 5)) == std::string::npos);
  });
}

TEST_CASE("property: a YAML reader gets a quoted text back, and no text can add a key to the notes") {
  const Names pieces = {"\"",   "\\",      "\n",  "\r",     "\t",     ": ",     "#",          "'", "\x1b",
                        "\x7f", "rows: 0", "---", "\u00e9", "\u0085", "\u2028", "\U0001F600", "}", " "};
  for_seeds(300, [&](Random& random) {
    const std::string text = random.string_of(pieces, 8);
    const YAML::Node notes =
        YAML::Load(concat("text: ", yaml_quote(text), "\nbytes: ", yaml_quote(random.bytes(20)), "\n"));
    CHECK(notes.size() == 2);
    CHECK(notes["text"].as<std::string>() == text);
  });
}

TEST_CASE("text for a terminal stays on its line, and is cut between characters") {
  CHECK(printable("a\n\x1b[2J\u0085\u009b\u2028\u202e\u00e9", 100) ==
        "a%0A%1B[2J%C2%85%C2%9B%E2%80%A8%E2%80%AE\u00e9");
  CHECK(printable("\u00e9\u00e9\u00e9", 3) == "\u00e9\u00e9...");
  CHECK(printable("caf\xe9 \xc0\x8a") == "caf%E9 %C0%8A");
}

TEST_CASE("UTF-8: code points come back, and what is not valid is taken a byte at a time") {
  for (const std::uint32_t point : {0x7fU, 0x80U, 0x7ffU, 0x800U, 0xffffU, 0x10000U, 0x10ffffU}) {
    std::string text;
    append_code_point(text, point);
    std::string_view rest = text;
    CHECK(take_code_point(rest) == point);
    CHECK(rest.empty());
  }
  for (const std::string_view bad :
       {"\xc0\x8a", "\xe0\x80\x8a", "\xf0\x80\x80\x80", "\xed\xa0\x80", "\xf4\x90\x80\x80", "\xe2\x80"}) {
    std::string_view rest = bad;
    CHECK(take_code_point(rest) == static_cast<unsigned char>(bad[0]));
    CHECK(rest.size() == bad.size() - 1);
  }
}

}  // namespace
}  // namespace cuprofile::test
