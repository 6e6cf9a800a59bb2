// The page and the trace of every recorded run. The browser's tests say more about them, but run under no
// sanitizer.

#include <nlohmann/json.hpp>

#include "tests/report/support.hpp"

namespace cuprofile::test {
namespace {

TEST_CASE("the page and the trace of each recorded run name its kernels") {
  const TempDir out;
  for (const auto& [recorded, kernel] : {std::pair{"halo", "diffuse"}, {"coalescing_bad", "weigh_strided"}}) {
    const std::string logs = source_path(std::string("examples/recorded/") + recorded);
    INFO(logs);
    REQUIRE(cuprofile({"report", "--html", out / "page.html", logs}).status == 0);
    CHECK(read_file(out / "page.html").find(kernel) != std::string::npos);
    REQUIRE(cuprofile({"export", "--to", "trace", logs, "-o", out / "trace.json"}).status == 0);
    CHECK(nlohmann::json::parse(read_file(out / "trace.json")).at("traceEvents").dump().find(kernel) !=
          std::string::npos);
  }
}

}  // namespace
}  // namespace cuprofile::test
