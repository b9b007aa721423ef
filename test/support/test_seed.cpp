// The parts of Random that depend on the running test.
#include <doctest/doctest.h>

#include <algorithm>
#include <cstdlib>

#include "support/random.hpp"

namespace winnow::test {
namespace {

std::string setting(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr && *value != '\0' ? value : "1";
}

std::string test_name() { return doctest::getContextOptions()->currentTest->m_name; }

}  // namespace

Random::Random() : state_(std::stoull(setting("WINNOW_TEST_SEED"))) {
  for (const char letter : test_name()) state_ = bits() + static_cast<unsigned char>(letter);
}

int Random::scaled(int count) {
  static const double kScale = std::stod(setting("WINNOW_TEST_SCALE"));
  return static_cast<int>(count * kScale + fraction());
}

std::string rerun_command() {
  // doctest splits its filter at commas, and the shell would end the quotation at an apostrophe.
  std::string filter = test_name();
  std::replace_if(
      filter.begin(), filter.end(), [](char letter) { return letter == ',' || letter == '\''; },
      '?');
  return "WINNOW_TEST_SEED=" + setting("WINNOW_TEST_SEED") +
         " WINNOW_TEST_SCALE=" + setting("WINNOW_TEST_SCALE") + " winnow_tests -tc='" + filter +
         "'";
}

}  // namespace winnow::test
