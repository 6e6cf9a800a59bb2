#include "tests/gpu/probes.hpp"

#include "common/support/text.hpp"

namespace cuprofile::test {

void check_probe(const Log& log, const std::string& method, const std::vector<long>& blocks) {
  const std::map<std::string, long> for_each_block{
      {"gld_coherent", 32},   {"gld_incoherent", 224},  {"gst_coherent", 32},         {"gst_incoherent", 0},
      {"warp_serialize", 16}, {"shared_serialize", 16}, {"sm__warps_launched.sum", 8}};
  const Table rows = log.where("method", method);
  INFO(method, " in ", log.text, log.notes.all_below("messages"));
  CHECK(rows.rows.size() == blocks.size());
  for (const auto& [counter, value] : for_each_block) {
    if (!is_among(counter, log.columns)) continue;
    Strings expected;
    for (const long count : blocks) expected.push_back(std::to_string(count * value));
    CHECK_MESSAGE(rows.column(counter) == expected, counter);
  }
}

void check_probes_around(const Log& log) {
  check_probe(log, "before", {3});
  check_probe(log, "after", {5, 6});
}

void check_nothing_lost(const Log& log) {
  INFO(log.notes.all_below("messages"));
  CHECK(log.notes.total("lost") == 0);
  CHECK(log.notes["cut_off"] == "null");
  CHECK(log.notes["unfinished"] == "null");
  CHECK(log.notes["ended_in_order"] == "true");
}

}  // namespace cuprofile::test
