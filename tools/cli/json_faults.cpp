#include "json_faults.hpp"

#include <flatbuffers/idl.h>
#include <flatbuffers/util.h>

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

#include "text.hpp"

namespace winnow::cli {
namespace {

using flatbuffers::StructDef;
using flatbuffers::Type;

constexpr std::string_view kPunctuation = "{}[]():,";

bool is_quoted(std::string_view token) {
  return token.size() >= 2 && (token[0] == '"' || token[0] == '\'') && token.back() == token[0];
}

std::string unquoted(std::string_view token) {
  return std::string(is_quoted(token) ? token.substr(1, token.size() - 2) : token);
}

// Splits JSON into punctuation, strings and bare words. The token is empty at the end.
class Tokens {
 public:
  explicit Tokens(std::string_view json) : rest_(json) {
    if (rest_.starts_with("\xef\xbb\xbf")) rest_.remove_prefix(3);
    take();
  }

  std::string_view peek() const { return token_; }

  std::string_view take() {
    skip_blanks();
    const std::string_view next = rest_.substr(0, token_length());
    rest_.remove_prefix(next.size());
    return std::exchange(token_, next);
  }

  bool accept(std::string_view token) {
    if (token_ != token) return false;
    take();
    return true;
  }

  void skip_value() {
    int depth = 0;
    do {
      const std::string_view token = take();
      if (token == "{" || token == "[") ++depth;
      if (token == "}" || token == "]") --depth;
    } while (depth > 0 && !token_.empty());
  }

 private:
  void skip_past(std::string_view end) {
    const std::size_t at = rest_.find(end, 2);
    rest_.remove_prefix(at == std::string_view::npos ? rest_.size() : at + end.size());
  }

  void skip_blanks() {
    for (;;) {
      rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size()));
      if (!rest_.starts_with("//") && !rest_.starts_with("/*")) return;
      skip_past(rest_[1] == '/' ? "\n" : "*/");
    }
  }

  // A string without its closing quote counts as the end.
  std::size_t token_length() const {
    if (rest_.empty() || kPunctuation.find(rest_[0]) != std::string_view::npos) return 1;
    if (rest_[0] != '"' && rest_[0] != '\'') return rest_.find_first_of("{}[]():,/ \t\r\n", 1);
    for (std::size_t at = 1; at < rest_.size() && rest_[at] != '\n'; ++at) {
      if (rest_[at] == rest_[0]) return at + 1;
      if (rest_[at] == '\\') ++at;
    }
    return 0;
  }

  std::string_view rest_;
  std::string_view token_;
};

std::pair<std::int64_t, std::int64_t> range_of(const Type& type) {
  const auto bits = static_cast<int>(8 * flatbuffers::SizeOf(type.base_type));
  if (flatbuffers::IsUnsigned(type.base_type)) return {0, INT64_MAX >> std::max(63 - bits, 0)};
  return {INT64_MIN >> (64 - bits), INT64_MAX >> (64 - bits)};
}

// The parser takes any scalar with quotes or without, and an integer for a bool or an enum.
bool fits_scalar(const Type& type, std::string_view token) {
  const std::string text = unquoted(token);
  if (flatbuffers::IsFloat(type.base_type)) {
    double real = 0;
    return flatbuffers::StringToNumber(text.c_str(), &real);
  }
  if (flatbuffers::IsBool(type.base_type) && (text == "true" || text == "false")) return true;
  if (type.enum_def != nullptr && type.enum_def->Lookup(text) != nullptr) return true;
  std::int64_t integer = 0;
  const auto [lowest, highest] = range_of(type);
  return flatbuffers::StringToNumber(text.c_str(), &integer) && lowest <= integer &&
         integer <= highest;
}

std::string describe(const Type& type) {
  if (flatbuffers::IsVector(type)) return "a list in [ ]";
  if (flatbuffers::IsString(type)) return "a string in quotes";
  if (!flatbuffers::IsScalar(type.base_type)) return "an object in { }";
  if (flatbuffers::IsBool(type.base_type)) return "true or false";
  if (flatbuffers::IsFloat(type.base_type)) return "a number";
  if (type.enum_def == nullptr) {
    const auto [lowest, highest] = range_of(type);
    if (lowest == INT64_MIN) return "a 64-bit integer";
    return "an integer from " + std::to_string(lowest) + " to " + std::to_string(highest);
  }
  if (type.enum_def->is_union) return "an operator that 'winnow ops' lists";
  std::vector<std::string> names;
  for (const flatbuffers::EnumVal* value : type.enum_def->Vals()) names.push_back(value->name);
  return "one of " + join(names);
}

std::string quote(std::string_view token) {
  constexpr std::size_t kLongest = 40;
  if (token == "[") return "a list";
  if (token == "{") return "an object";
  if (token == "(") return "a tuple";
  return std::string(token.substr(0, kLongest)) + (token.size() > kLongest ? "..." : "");
}

std::string remedy(const Type& type, std::string_view token, bool is_dimension) {
  if (!flatbuffers::IsInteger(type.base_type) || flatbuffers::IsBool(type.base_type) ||
      type.enum_def != nullptr)
    return "";
  double real = 0;
  if (flatbuffers::StringToNumber(unquoted(token).c_str(), &real)) {
    const bool looks_real = token.find_first_of(".eE") != std::string_view::npos;
    return looks_real ? "; write it without a point or an exponent" : "";
  }
  return is_dimension ? "; write -1 for a dynamic dimension, and any name in dimension_names" : "";
}

// Each function reads one value, and gives false if the search is over.
class FaultSearch {
 public:
  explicit FaultSearch(std::string_view json) : json_(json), tokens_(json) {}

  std::optional<JsonFault> run(const StructDef& root) {
    if (tokens_.accept("{")) table(root, "");
    return fault_;
  }

 private:
  bool report(std::string_view token, std::string message) {
    const auto line = 1 + std::count(json_.data(), token.data(), '\n');
    fault_ = {static_cast<std::size_t>(line), std::move(message)};
    return false;
  }

  template <typename ReadItem>
  bool items_until(std::string_view closer, ReadItem read_item) {
    while (!tokens_.accept(closer)) {
      if (!read_item()) return false;
      if (!tokens_.accept(",")) return tokens_.accept(closer);
    }
    return true;
  }

  bool table(const StructDef& definition, const std::string& path) {
    std::string_view tag;
    return items_until("}", [&] {
      const std::string_view key = tokens_.take();
      if (!tokens_.accept(":")) return false;
      const std::string name = unquoted(key);
      const flatbuffers::FieldDef* field = definition.fields.Lookup(name);
      if (name == "$schema") return is_quoted(tokens_.take());
      if (field == nullptr) return report_unknown(key, definition);
      if (tokens_.accept("null")) return true;
      Type type = field->value.type;
      if (type.base_type == flatbuffers::BASE_TYPE_UTYPE) tag = tokens_.peek();
      if (type.base_type == flatbuffers::BASE_TYPE_UNION) {
        if (tag.empty()) tag = tag_after_value(name);
        if (tag.empty())
          return report(key, path + name + " needs " + name + "_type before it, or right after it");
        const flatbuffers::EnumVal* member = type.enum_def->Lookup(unquoted(tag));
        if (member == nullptr || member->union_type.struct_def == nullptr) return false;
        type = member->union_type;
      }
      return value(type, path + name, definition.name == "Tensor" && name == "shape");
    });
  }

  std::string_view tag_after_value(const std::string& name) const {
    Tokens ahead = tokens_;
    ahead.skip_value();
    // Where the syntax is bad, any token will do that names no operator.
    constexpr std::string_view kBadSyntax = "?";
    if (ahead.peek() != "}" && !ahead.accept(",")) return kBadSyntax;
    const std::string_view key = ahead.take();
    if (key == "}") return "";
    if (!ahead.accept(":") || ahead.peek().empty()) return kBadSyntax;
    return unquoted(key) == name + "_type" ? ahead.peek() : "";
  }

  bool report_unknown(std::string_view key, const StructDef& definition) {
    std::vector<std::string> names;
    for (const flatbuffers::FieldDef* field : definition.fields.vec) names.push_back(field->name);
    return report(key, "unknown field: " + quote(unquoted(key)) + "; " + definition.name + " has " +
                           (names.empty() ? "none" : join(names)));
  }

  bool value(const Type& type, const std::string& path, bool is_dimension) {
    const std::string_view token = tokens_.take();
    // The last token of a file that is cut short may be half a value. A parenthesis after a word
    // makes it one of the parser's functions.
    if (tokens_.peek().empty() || token.find_first_of("}]):,") == 0) return false;
    if (token != "[" && tokens_.peek() == "(") return false;
    if (flatbuffers::IsVector(type) && token == "[") {
      std::size_t index = 0;
      return items_until("]", [&] {
        return value(type.VectorType(), path + "[" + std::to_string(index++) + "]", is_dimension);
      });
    }
    if (type.base_type == flatbuffers::BASE_TYPE_STRUCT && token == "{") {
      // Subgraphs can nest without end. The parser has its own complaint about that.
      if (std::ranges::count(path, '.') >= FLATBUFFERS_MAX_PARSING_DEPTH) return false;
      return table(*type.struct_def, path + ".");
    }
    if (flatbuffers::IsString(type) && is_quoted(token)) return true;
    if (flatbuffers::IsScalar(type.base_type) && fits_scalar(type, token)) return true;
    return report(token, path + " takes " + describe(type) + ", not " + quote(token) +
                             remedy(type, token, is_dimension));
  }

  std::string_view json_;
  Tokens tokens_;
  std::optional<JsonFault> fault_;
};

}  // namespace

std::optional<JsonFault> find_json_fault(std::string_view json, const StructDef& root) {
  return FaultSearch(json).run(root);
}

}  // namespace winnow::cli
