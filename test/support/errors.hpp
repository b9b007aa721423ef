// Checks of a call's status and message.
#pragma once

#include <doctest/doctest.h>

#include <functional>
#include <string>
#include <vector>

#include "winnow/winnow.hpp"

namespace winnow::test {

// Pieces of text that a message must contain.
using Fragments = std::vector<std::string>;

// The winnow::Error that `action` throws, or one with WINNOW_OK.
Error error_of(const std::function<void()>& action);

// Empty if the error has this status, and a printable message with all the fragments.
std::string error_mismatch(const Error& error, winnow_status status, const Fragments& fragments);

void check_error(const char* file, int line, const std::function<void()>& action,
                 winnow_status status, const Fragments& fragments);

}  // namespace winnow::test

// CHECK_FAILS(session.run({}), WINNOW_INVALID_ARGUMENT, "'x'", "missing"). A C function goes
// through winnow::checked.
#define CHECK_FAILS(expression, status, ...) \
  ::winnow::test::check_error(__FILE__, __LINE__, [&] { expression; }, status, {__VA_ARGS__})
