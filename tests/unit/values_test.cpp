#include <set>

#include "tests/unit/support.hpp"

namespace cuprofile::test {
namespace {

std::string refusal_of(const std::string& expression) {
  try {
    const Pattern pattern(expression);
    return "accepted";
  } catch (const std::invalid_argument& error) {
    return error.what();
  }
}

TEST_CASE("switches") {
  for (const char* on : {"1", "true", "YES", "On", " 1\r"}) CHECK(parse_switch(on) == true);
  for (const char* off : {"0", "False", "no", "OFF"}) CHECK(parse_switch(off) == false);
  for (const char* other : {"", "2", "01", "y", "enabled"}) CHECK_FALSE(parse_switch(other).has_value());
}

TEST_CASE("sizes") {
  CHECK(parse_size("500") == 500U);
  CHECK(parse_size("500B") == 500U);
  CHECK(parse_size("4k") == 4096U);
  CHECK(parse_size("2 MB") == 2097152U);
  CHECK(parse_size("1.5 GiB") == 1610612736U);
  CHECK(parse_size("3T") == 3298534883328U);
  for (const char* bad : {"", "G", "0", "-1", "1,5G", "1.2.3", "10X", "10Gx", "1e9", "99999999T"}) {
    CHECK_MESSAGE(!parse_size(bad), std::string(bad));
  }
}

TEST_CASE("lists of numbers that are refused") {
  for (const char* bad : {"", ",", "-1", "1-", "3-2", "1-2-3", "a", "0x1", "1.5", "4294967296"}) {
    CHECK_MESSAGE(!NumberSet::parse(bad), std::string(bad));
  }
  CHECK(admits(std::nullopt, 7));
  CHECK(admits(NumberSet::parse("0-4294967295"), 4294967295U));
}

TEST_CASE("property: a list holds exactly the numbers of its ranges, and so does its own text") {
  for_seeds(200, [](Random& random) {
    std::set<unsigned> expected;
    std::string text;
    for (std::size_t count = 1 + random.below(4); count > 0; --count) {
      const auto first = static_cast<unsigned>(random.below(30));
      const auto last = first + static_cast<unsigned>(random.below(4));
      for (unsigned number = first; number <= last; ++number) expected.insert(number);
      text += (first == last ? concat(first) : concat(first, "-", last)) + random.pick({",", ", ", " "});
    }
    const NumberSet set = NumberSet::parse(text).value_or(NumberSet());
    REQUIRE(set.contains(*expected.begin()));
    CHECK(set.lowest() == *expected.begin());
    const NumberSet again = NumberSet::parse(set.text()).value_or(NumberSet());
    for (unsigned number = 0; number < 40; ++number) {
      CHECK(set.contains(number) == expected.contains(number));
      CHECK(again.contains(number) == expected.contains(number));
    }
  });
}

TEST_CASE("expressions that people write are accepted") {
  CHECK(Pattern("^(void )?(sgemm|dgemm)_[0-9]{2,3}x[0-9]+<.*>\\(").found_in("void sgemm_128x64<float>(int)"));
  CHECK(Pattern("\\bcopy\\b").found_in("ns::copy(float*)"));
  CHECK(Pattern("(^|::)copy(<|$)|^a$|^b$|^c$|([^x]y)").found_in("ns::copy"));
  CHECK(Pattern("a\\\\d").found_in("a\\d"));
}

TEST_CASE("a very long name can be searched") {
  const std::string name = std::string(200000, 'a') + "b";
  CHECK(Pattern("^(a|c)*b$").found_in(name));
  CHECK_FALSE(Pattern("^(a|c)*d$").found_in(name));
}

TEST_CASE("expressions that would silently match nothing are refused") {
  CHECK_CONTAINS(refusal_of("step\\d+"), "[0-9]");
  CHECK_CONTAINS(refusal_of("\"gemm\""), "quotes");
  CHECK_CONTAINS(refusal_of("'gemm|copy'"), "quotes");
}

TEST_CASE("expressions that would take the job's memory or time are refused") {
  CHECK_CONTAINS(refusal_of("(a*)\\1"), "back-references");
  CHECK_CONTAINS(refusal_of("((a{255}){255}){255}"), "too complex");
  CHECK_CONTAINS(refusal_of("a" + std::string(30, '+')), "too complex");
  CHECK_CONTAINS(refusal_of("(|)(|)(^|$)(^|$)++++"), "too complex");
  CHECK_CONTAINS(refusal_of(join(Names(70, "\\b"), "")), "too complex");
  CHECK_CONTAINS(refusal_of(std::string(500, '(')), "too complex");
  CHECK_CONTAINS(refusal_of(std::string(2000, 'a')), "too long");
}

}  // namespace
}  // namespace cuprofile::test
