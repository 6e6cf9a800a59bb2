#pragma once

#include <nlohmann/json.hpp>

#include "common/format/side_tables.hpp"
#include "tests/report/support.hpp"

namespace cuprofile::test {

using Json = nlohmann::json;

inline Json json_report(Arguments arguments) {
  arguments.insert(arguments.begin(), {"report", "--json"});
  return Json::parse(cuprofile(arguments).out);
}

/// With blanks between them.
inline std::string finding_kinds(const Arguments& arguments) {
  const Json report = json_report(arguments);
  std::vector<std::string> kinds;
  for (const Json& finding : report["findings"]) kinds.push_back(finding["kind"]);
  return join(kinds, " ");
}

}  // namespace cuprofile::test
