// tests/gpu/frameworks/nccl_ranks.py, recorded with real NCCL on ranks that took turns on an H200.

#include "tests/report/json_report.hpp"

namespace cuprofile::test {
namespace {

class RecordedRanks {
 public:
  RecordedRanks() {
    built::output_of({"tar", "-xf", source_path("tests/report/nccl_ranks.tar.xz"), "-C", directory_.path()});
  }

  Json report(const std::string& job) const { return json_report({directory_ / job}); }
  std::string kinds(const std::string& job) const { return finding_kinds({directory_ / job}); }

 private:
  TempDir directory_;
};

TEST_CASE("real NCCL's late and hung ranks are named with their lines, and healthy ones are not") {
  const RecordedRanks recorded;
  for (const std::string shape : {"ddp", "pipeline", "groups"}) {
    CAPTURE(shape);
    CHECK(recorded.kinds(shape + "_even") == "shared_gpu");

    const Json late = recorded.report(shape + "_late")["findings"].at(0);
    CHECK_HOLDS(late["title"].get<std::string>(), "Waiting for rank 1 ");
    CHECK_HOLDS(late["place"].get<std::string>(), "nccl_ranks.py:28");

    const Json hang = recorded.report(shape + "_hang")["hang"];
    CHECK(hang["awaited_ranks"] == Json::array({1}));
    CHECK_HOLDS(hang["text"].get<std::string>(), "in load_batch, nccl_ranks.py:30");
  }
  CHECK(recorded.report("loop_mismatch")["hang"]["cause"] == "mismatch");
}

}  // namespace
}  // namespace cuprofile::test
