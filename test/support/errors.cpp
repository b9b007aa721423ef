#include "support/errors.hpp"

#include <algorithm>

namespace winnow::test {

Error error_of(const std::function<void()>& action) {
  try {
    action();
  } catch (const Error& error) {
    return error;
  }
  return {WINNOW_OK, ""};
}

std::string error_mismatch(const Error& error, winnow_status status, const Fragments& fragments) {
  const std::string message = error.what();
  const std::string got =
      std::string("got ") + winnow_status_name(error.status()) + " \"" + message + "\", expected ";
  if (error.status() != status) return got + winnow_status_name(status);
  const auto is_control = [](unsigned char letter) { return letter < ' ' || letter == 0x7f; };
  if (message.empty() || std::any_of(message.begin(), message.end(), is_control)) {
    return got + "a printable message";
  }
  for (const std::string& fragment : fragments) {
    if (message.find(fragment) == std::string::npos) return got + "it to contain " + fragment;
  }
  return {};
}

void check_error(const char* file, int line, const std::function<void()>& action,
                 winnow_status status, const Fragments& fragments) {
  const std::string mismatch = error_mismatch(error_of(action), status, fragments);
  if (mismatch.empty()) {
    CHECK(mismatch.empty());  // so that doctest counts it
  } else {
    ADD_FAIL_CHECK_AT(file, line, mismatch);
  }
}

}  // namespace winnow::test
