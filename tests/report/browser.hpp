#pragma once

#include <nlohmann/json.hpp>

#include "common/support/file.hpp"
#include "tests/support/process.hpp"

namespace cuprofile::test {

using Json = nlohmann::json;

/// One tab of headless Chromium, steered through its DevTools pipe. It resolves no host name.
/// Each call throws if the browser fails, or gives no answer for minutes.
class Browser {
 public:
  Browser();

  /// Returns once the page has loaded.
  void open(const std::string& url);

  /// The value of a JavaScript expression, or of the promise that it gives.
  Json evaluate(const std::string& expression);

  /// A mouse event of this type at `point`, which is `[x, y]`. `details` are further parameters.
  void mouse(const std::string& type, const Json& point, Json details = Json::object());

  Json call(const std::string& method, const Json& parameters = Json::object());

  /// Uncaught exceptions and logged errors, such as a refused request.
  const std::vector<std::string>& errors() const { return errors_; }

 private:
  Json receive();

  TempDir home_;
  Descriptor commands_;
  Descriptor answers_;
  std::unique_ptr<Process> process_;
  std::string session_;
  std::string unread_;
  int last_id_ = 0;
  std::vector<std::string> errors_;
};

}  // namespace cuprofile::test
