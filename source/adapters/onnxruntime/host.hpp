// ONNX Runtime's C API, and the passage of failures between its statuses and our exceptions.
#pragma once

#include <onnxruntime_c_api.h>

#include <cstdint>
#include <exception>
#include <memory>
#include <string>
#include <vector>

#include "winnow/winnow.hpp"

namespace winnow::in_onnxruntime {

// That of ONNX Runtime 1.24, the first with kernel registries for plugins. Asking for no more keeps
// a plugin that was built on newer headers working in every host since.
inline constexpr std::uint32_t kApiVersion = 24;

// A status of the host's on its way back to the host. Whoever catches it owns it.
struct HostFailure {
  OrtStatus* status;
};

inline void check(OrtStatus* status) {
  if (status != nullptr) throw HostFailure{status};
}

// Calls a function of the host with all its arguments but the last, and returns that one.
template <typename Result, typename Function, typename... Arguments>
Result ask(Function function, Arguments... arguments) {
  Result result{};
  check(function(arguments..., &result));
  return result;
}

// The host gives a text's size first, with its terminator, and then the text.
template <typename Function, typename... Arguments>
std::string ask_text(Function function, Arguments... arguments) {
  auto size = ask<std::size_t>(function, arguments..., nullptr);
  std::string text(size, '\0');
  check(function(arguments..., text.data(), &size));
  text.pop_back();
  return text;
}

// It gives a list's length through one function, and its items through another.
template <typename Item, typename Count, typename Fill, typename Owner>
std::vector<const Item*> ask_list(Count count, Fill fill, const Owner* owner) {
  std::vector<const Item*> items(ask<std::size_t>(count, owner));
  if (!items.empty()) check(fill(owner, items.data(), items.size()));
  return items;
}

// An object of the host's, with the function that releases it.
template <typename T>
using Owned = std::unique_ptr<T, void (*)(T*)>;

inline OrtErrorCode error_code_of(winnow_status status) {
  switch (status) {
    case WINNOW_INVALID_ARGUMENT:
      return ORT_INVALID_ARGUMENT;
    case WINNOW_INVALID_GRAPH:
      return ORT_INVALID_GRAPH;
    case WINNOW_UNSUPPORTED:
      return ORT_NOT_IMPLEMENTED;
    default:
      // Not ORT_EP_FAIL, on which Python's sessions drop the provider and run again without it.
      return ORT_FAIL;
  }
}

// Every function that the host calls runs its work through this, so no exception reaches the host.
template <typename Work>
OrtStatus* status_of(const OrtApi& api, const Work& work) noexcept {
  try {
    work();
    return nullptr;
  } catch (const HostFailure& failure) {
    return failure.status;
  } catch (const Error& error) {
    return api.CreateStatus(error_code_of(error.status()), error.what());
  } catch (const std::exception& error) {
    return api.CreateStatus(ORT_FAIL, error.what());
  }
}

}  // namespace winnow::in_onnxruntime
