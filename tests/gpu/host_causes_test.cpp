// With `hoststacks`, the first line that a real job's findings name is the one that was planted in it.

#include <algorithm>
#include <nlohmann/json.hpp>

#include "common/support/text.hpp"
#include "tests/gpu/gpu_job.hpp"

namespace cuprofile::test {
namespace {

bool cannot_import(const std::string& module) {
  return no_gpu() ||
         run({"python3", "-c", "import importlib.util as u; exit(u.find_spec('" + module + "') is None)"})
                 .status != 0;
}

void check_planted_line(const std::string& name, const std::string& cure) {
  CAPTURE(name);
  const std::string script = in_checkout("tests/gpu/host_causes/jobs.py");
  const std::vector<std::string> source = lines_of(read_file(script));
  const auto planted =
      std::ranges::find_if(source, [&](const std::string& line) { return line.ends_with("# " + name); });
  REQUIRE(planted != source.end());

  const GpuJob job("hoststacks");
  job.run({"python3", script, name, "3"}, std::chrono::seconds(120));
  const auto report =
      nlohmann::json::parse(run({in_build("bin/cuprofile"), "report", "--json", job.path("app.csv")}).out);
  const nlohmann::json& findings = report["findings"];
  INFO(findings.dump(1));
  // These jobs also multiply in FP32, which is a finding with a line of its own.
  const auto found = std::find_if(findings.begin(), findings.end(), [](const auto& finding) {
    return finding["place"].is_string() && finding["name"].is_null() && finding["kind"] != "no_tensor_cores";
  });
  REQUIRE(found != findings.end());
  const nlohmann::json& first = *found;
  CHECK(first["place"] == concat(script, ":", planted - source.begin() + 1));
  CHECK(has(first["cure"].get<std::string>(), cure));
}

TEST_SUITE("alone") {
  TEST_CASE("a DataLoader without workers, a hidden .item() and torch.save are named" *
            doctest::skip(cannot_import("torch"))) {
    check_planted_line("data_loader", "num_workers");
    check_planted_line("hidden_item", ".item()");
    check_planted_line("checkpoint", "async_save");
  }

  TEST_CASE("a recompile in JAX is named" * doctest::skip(cannot_import("jax"))) {
    check_planted_line("recompile", "shapes");
  }
}

}  // namespace
}  // namespace cuprofile::test
