#include "options.hpp"

#include <charconv>
#include <string_view>

namespace winnow::in_onnxruntime {
namespace {

// The host files a provider's options among the session's, under the provider's name.
constexpr std::string_view kPrefix = "ep.winnowexecutionprovider.";

std::int32_t parse_threads(const std::string& text) {
  const char* end = text.data() + text.size();
  std::int32_t threads = 0;
  const auto parsed = std::from_chars(text.data(), end, threads);
  if (parsed.ec != std::errc{} || parsed.ptr != end) {
    throw Error(WINNOW_INVALID_ARGUMENT, "Winnow's option 'threads' must be a whole number");
  }
  return threads;
}

void set_option(Options& options, const std::string& name, const std::string& value) {
  if (name == "threads") {
    options.threads = parse_threads(value);
  } else if (name != "claim") {
    throw Error(WINNOW_INVALID_ARGUMENT,
                "Winnow has no option '" + name + "'; it has 'claim' and 'threads'");
  } else if (value == "tail" || value == "nodes") {
    options.claims_tail = value == "tail";
  } else {
    throw Error(WINNOW_INVALID_ARGUMENT,
                "Winnow's option 'claim' must be 'tail' or 'nodes', not '" + value + "'");
  }
}

}  // namespace

Options read_options(const OrtApi& api, const OrtSessionOptions* session) {
  const Owned<OrtKeyValuePairs> entries(
      ask<OrtKeyValuePairs*>(api.GetSessionOptionsConfigEntries, session),
      api.ReleaseKeyValuePairs);
  const char* const* keys = nullptr;
  const char* const* values = nullptr;
  std::size_t count = 0;
  api.GetKeyValuePairs(entries.get(), &keys, &values, &count);
  Options options;
  for (std::size_t i = 0; i < count; ++i) {
    const std::string key = keys[i];
    if (key.starts_with(kPrefix)) set_option(options, key.substr(kPrefix.size()), values[i]);
  }
  // A host that writes a precompiled model wants each compiled node in a form that it can save.
  const char* precompiles = api.GetKeyValue(entries.get(), "ep.context_enable");
  if (precompiles != nullptr && precompiles == std::string_view("1")) options.claims_tail = false;
  return options;
}

}  // namespace winnow::in_onnxruntime
