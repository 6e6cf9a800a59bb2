#define DOCTEST_CONFIG_IMPLEMENT
#include <doctest/doctest.h>

namespace {

int cases_run = 0;

struct CaseCounter : doctest::IReporter {
  explicit CaseCounter(const doctest::ContextOptions& /*options*/) {}
  void test_case_start(const doctest::TestCaseData& /*data*/) override { ++cases_run; }
  void report_query(const doctest::QueryData& /*data*/) override { ++cases_run; }
  void test_run_start() override {}
  void test_run_end(const doctest::TestRunStats& /*stats*/) override {}
  void test_case_reenter(const doctest::TestCaseData& /*data*/) override {}
  void test_case_end(const doctest::CurrentTestCaseStats& /*stats*/) override {}
  void test_case_exception(const doctest::TestCaseException& /*exception*/) override {}
  void subcase_start(const doctest::SubcaseSignature& /*signature*/) override {}
  void subcase_end() override {}
  void log_assert(const doctest::AssertData& /*data*/) override {}
  void log_message(const doctest::MessageData& /*data*/) override {}
  void test_case_skipped(const doctest::TestCaseData& /*data*/) override {}
};

}  // namespace

REGISTER_LISTENER("case counter", 1, CaseCounter);

/// Where every selected case skipped itself, CTest is told so, and does not report a pass.
int main(int argc, char** argv) {
  constexpr int skipped = 77;
  const int status = doctest::Context(argc, argv).run();
  return status == 0 && cases_run == 0 ? skipped : status;
}
