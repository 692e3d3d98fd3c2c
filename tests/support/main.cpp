// The entry point of the test programs: doctest's, followed by the line "N passed, N failed, N
// skipped".
#define DOCTEST_CONFIG_IMPLEMENT
#include <doctest/doctest.h>

#include <iostream>
#include <string>

#include "buffer.hpp"
#include "memory.hpp"

namespace {

// The exit status that Meson, CTest and Automake report as a skip.
constexpr int skip_status = 77;

// Counts test cases, and starts each with the same random numbers.
struct tally : doctest::IReporter {
  explicit tally(const doctest::ContextOptions& /*options*/) {}

  void test_case_end(const doctest::CurrentTestCaseStats& stats) override {
    ++(stats.failure_flags == 0 ? passed : failed);
  }
  void test_case_skipped(const doctest::TestCaseData& /*test*/) override { ++skipped; }
  void test_case_start(const doctest::TestCaseData& /*test*/) override { test::reseed(); }
  void test_run_start() override { ran = true; }

  void report_query(const doctest::QueryData& /*query*/) override {}
  void test_run_end(const doctest::TestRunStats& /*stats*/) override {}
  void test_case_reenter(const doctest::TestCaseData& /*test*/) override {}
  void test_case_exception(const doctest::TestCaseException& /*exception*/) override {}
  void subcase_start(const doctest::SubcaseSignature& /*subcase*/) override {}
  void subcase_end() override {}
  void log_assert(const doctest::AssertData& /*assertion*/) override {}
  void log_message(const doctest::MessageData& /*message*/) override {}

  static inline bool ran = false;
  static inline int passed = 0;
  static inline int failed = 0;
  static inline int skipped = 0;
};

}  // namespace

int main(int argc, char** argv) {
  doctest::registerReporter<tally>("tally", 0, false);
  doctest::Context context(argc, argv);
  const std::string missing = test::memory::why_missing();
  if (!missing.empty()) {
    std::cout << "Skipping the cases that need a device: " << missing << '\n';
    context.addFilter("test-suite", "needs no device");
  }
  const int status = context.run();
  if (!tally::ran) return status;
  std::cout << tally::passed << " passed, " << tally::failed << " failed, " << tally::skipped
            << " skipped\n";
  return status == 0 && !missing.empty() ? skip_status : status;
}
