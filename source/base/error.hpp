// Inside the library a failure is an Error exception. The api layer turns it into a status, and
// none leaves a parallel task, so none crosses a host's frames.
#pragma once

#include <cinttypes>
#include <exception>
#include <string_view>

#include "platform/compiler.hpp"
#include "winnow/winnow.h"

namespace winnow::internal {

// Text of bounded length that needs no allocation, so that running out of memory can be reported.
class Message {
 public:
  Message() { text_[0] = '\0'; }
  Message& add(const char* format, ...) WINNOW_PRINTF(2);
  // Adds `item`, after a comma unless it is the first text.
  Message& add_item(const char* item);
  const char* c_str() const { return text_; }
  bool empty() const { return length_ == 0; }

 private:
  char text_[sizeof(winnow_error::message)];
  size_t length_ = 0;
};

// With as many digits as it takes to tell the number from its neighbours.
Message describe(double number);

class Error : public std::exception {
 public:
  Error(winnow_status status, const Message& message) : status_(status), message_(message) {}
  winnow_status status() const { return status_; }
  const char* what() const noexcept override { return message_.c_str(); }

 private:
  winnow_status status_;
  Message message_;
};

[[noreturn]] WINNOW_COLD void fail(winnow_status status, const char* format, ...) WINNOW_PRINTF(2);

// Fails with WINNOW_INVALID_ARGUMENT.
[[noreturn]] WINNOW_COLD void reject(const char* format, ...) WINNOW_PRINTF(1);

// Fills `error`, if there is one. Messages quote users' text, so anything that is not printable
// UTF-8 becomes '?'.
winnow_status report(winnow_status status, std::string_view message, winnow_error* error) noexcept;

// Reports the exception being handled.
winnow_status report_current_exception(winnow_error* error) noexcept;

}  // namespace winnow::internal
