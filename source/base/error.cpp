#include "base/error.hpp"

#include <algorithm>
#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <new>

namespace winnow::internal {
namespace {

// The length of the printable UTF-8 character that `text` starts with, or 0.
size_t printable_length(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text[0]);
  if (lead < 0x80) return lead >= 0x20 && lead != 0x7F ? 1 : 0;
  const size_t length = lead >= 0xF0 ? 4 : (lead >= 0xE0 ? 3 : 2);
  if (lead < 0xC0 || lead > 0xF4 || length > text.size()) return 0;
  uint32_t code = lead & (0x7FU >> length);
  for (size_t i = 1; i < length; ++i) {
    const auto next = static_cast<unsigned char>(text[i]);
    if ((next & 0xC0) != 0x80) return 0;
    code = code << 6 | (next & 0x3FU);
  }
  // Below these are overlong forms and, for two bytes, the C1 control characters.
  constexpr uint32_t kLowest[] = {0, 0, 0xA0, 0x800, 0x10000};
  const bool surrogate = code >= 0xD800 && code <= 0xDFFF;
  return code >= kLowest[length] && code <= 0x10FFFF && !surrogate ? length : 0;
}

Message formatted(const char* format, va_list arguments) {
  char text[sizeof(winnow_error::message)];
  std::vsnprintf(text, sizeof(text), format, arguments);
  return Message().add("%s", text);
}

}  // namespace

Message& Message::add(const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  const int wanted = std::vsnprintf(text_ + length_, sizeof(text_) - length_, format, arguments);
  va_end(arguments);
  length_ = std::min(length_ + static_cast<size_t>(std::max(wanted, 0)), sizeof(text_) - 1);
  return *this;
}

Message& Message::add_item(const char* item) { return add("%s%s", empty() ? "" : ", ", item); }

Message describe(double number) {
  constexpr int kEnoughDigits = 17;
  for (int digits = 6;; ++digits) {
    const Message text = Message().add("%.*g", digits, number);
    if (digits == kEnoughDigits || std::strtod(text.c_str(), nullptr) == number) return text;
  }
}

void fail(winnow_status status, const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  const Message message = formatted(format, arguments);
  va_end(arguments);
  throw Error(status, message);
}

void reject(const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  const Message message = formatted(format, arguments);
  va_end(arguments);
  throw Error(WINNOW_INVALID_ARGUMENT, message);
}

winnow_status report(winnow_status status, std::string_view message, winnow_error* error) noexcept {
  if (error == nullptr) return status;
  error->status = status;
  message = message.substr(0, sizeof(error->message) - 1);
  char* next = error->message;
  while (!message.empty()) {
    const size_t length = printable_length(message);
    next = length == 0 ? std::fill_n(next, 1, '?') : std::copy_n(message.data(), length, next);
    message.remove_prefix(std::max<size_t>(length, 1));
  }
  *next = '\0';
  return status;
}

winnow_status report_current_exception(winnow_error* error) noexcept {
  try {
    throw;
  } catch (const Error& failure) {
    return report(failure.status(), failure.what(), error);
  } catch (const std::bad_alloc&) {
    return report(WINNOW_OUT_OF_MEMORY, "out of memory", error);
  } catch (const std::exception& failure) {
    return report(WINNOW_INTERNAL_ERROR, failure.what(), error);
  } catch (...) {
    return report(WINNOW_INTERNAL_ERROR, "an unknown exception was thrown", error);
  }
}

}  // namespace winnow::internal
