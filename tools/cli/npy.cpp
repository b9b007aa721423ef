#include "npy.hpp"

#include <algorithm>
#include <bit>
#include <charconv>
#include <optional>
#include <stdexcept>
#include <string_view>
#include <utility>

#include "input_file.hpp"

namespace winnow::npy {
namespace {

constexpr std::string_view kMagic = "\x93NUMPY";
constexpr char kNativeOrder = std::endian::native == std::endian::little ? '<' : '>';

struct ElementType {
  std::string_view code;
  winnow_dtype dtype;

  std::size_t size() const { return static_cast<std::size_t>(code[1] - '0'); }
};

constexpr ElementType kElementTypes[] = {
    {"f8", WINNOW_FLOAT64}, {"f4", WINNOW_FLOAT32}, {"f2", WINNOW_FLOAT16}, {"V2", WINNOW_BFLOAT16},
    {"i1", WINNOW_INT8},    {"i2", WINNOW_INT16},   {"i4", WINNOW_INT32},   {"i8", WINNOW_INT64},
    {"u1", WINNOW_UINT8},   {"u2", WINNOW_UINT16},  {"u4", WINNOW_UINT32},  {"u8", WINNOW_UINT64},
    {"b1", WINNOW_BOOL}};

// numpy.save writes the codes above, but numpy.load takes a type's letter or its name too, and
// other writers use those. As in NumPy, 'l' is the long of the machine that reads the file.
constexpr std::pair<std::string_view, std::string_view> kOtherSpellings[] = {
    {"d", "f8"},
    {"f", "f4"},
    {"e", "f2"},
    {"?", "b1"},
    {"b", "i1"},
    {"h", "i2"},
    {"i", "i4"},
    {"q", "i8"},
    {"B", "u1"},
    {"H", "u2"},
    {"I", "u4"},
    {"Q", "u8"},
    {"l", sizeof(long) == 8 ? "i8" : "i4"},
    {"L", sizeof(long) == 8 ? "u8" : "u4"},
    {"p", sizeof(void*) == 8 ? "i8" : "i4"},
    {"P", sizeof(void*) == 8 ? "u8" : "u4"},
    {"float64", "f8"},
    {"float32", "f4"},
    {"float16", "f2"},
    {"bfloat16", "V2"},
    {"int8", "i1"},
    {"int16", "i2"},
    {"int32", "i4"},
    {"int64", "i8"},
    {"uint8", "u1"},
    {"uint16", "u2"},
    {"uint32", "u4"},
    {"uint64", "u8"},
    {"bool", "b1"},
    {"double", "f8"},
    {"float", "f8"},
    {"single", "f4"},
    {"half", "f2"}};

[[noreturn]] void fail(const std::string& message) { throw std::runtime_error(message); }

struct Header {
  std::string_view descr;
  bool fortran_order = false;
  std::vector<std::int64_t> shape;
};

// Reads the Python literal {'descr': '<f4', 'fortran_order': False, 'shape': (2, 3), }.
class HeaderParser {
 public:
  explicit HeaderParser(std::string_view text) : rest_(text) {}

  Header parse() {
    std::optional<std::string_view> descr;
    std::optional<bool> fortran_order;
    std::optional<std::vector<std::int64_t>> shape;
    expect("{");
    items_until("}", [&] {
      const std::string_view key = quoted();
      expect(":");
      if (key == "descr") {
        if (accept("[")) fail("it holds a structured array; save one field of it");
        descr = quoted();
      } else if (key == "fortran_order") {
        fortran_order = boolean();
      } else if (key == "shape") {
        expect("(");
        shape.emplace();
        items_until(")", [&] { shape->push_back(dimension()); });
      } else {
        damaged("descr, fortran_order or shape");
      }
    });
    if (!descr || !fortran_order || !shape) damaged("descr, fortran_order and shape");
    skip_spaces();
    if (!rest_.empty()) damaged("nothing after }");
    return {*descr, *fortran_order, std::move(*shape)};
  }

 private:
  [[noreturn]] static void damaged(std::string_view expected) {
    fail("its .npy header is damaged: expected " + std::string(expected));
  }
  void skip_spaces() {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size()));
  }
  bool accept(std::string_view token) {
    skip_spaces();
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }
  void expect(std::string_view token) {
    if (!accept(token)) damaged(token);
  }
  template <typename ReadItem>
  void items_until(std::string_view closer, ReadItem read_item) {
    while (!accept(closer)) {
      read_item();
      if (!accept(",")) return expect(closer);
    }
  }
  std::string_view quoted() {
    const char quote = accept("'") ? '\'' : accept("\"") ? '"' : '\0';
    const std::size_t length = rest_.find(quote);
    if (quote == '\0' || length == std::string_view::npos) damaged("a string");
    const std::string_view text = rest_.substr(0, length);
    rest_.remove_prefix(length + 1);
    return text;
  }
  bool boolean() {
    if (accept("True")) return true;
    if (!accept("False")) damaged("True or False");
    return false;
  }
  std::int64_t dimension() {
    skip_spaces();
    std::int64_t value = 0;
    const auto [end, problem] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), value);
    if (problem == std::errc::result_out_of_range) fail("its shape overflows 64 bits");
    if (problem != std::errc()) damaged("a dimension");
    if (value < 0) fail("its shape has the negative dimension " + std::to_string(value));
    rest_.remove_prefix(static_cast<std::size_t>(end - rest_.data()));
    accept("L");  // Python 2 wrote long integers so.
    return value;
  }

  std::string_view rest_;
};

// Splits a file into its header's text and its payload.
std::pair<std::string_view, std::string_view> split(std::span<const std::byte> bytes) {
  std::string_view file = cli::as_text(bytes);
  if (!file.starts_with(kMagic)) {
    const std::string kind(cli::recognize_file(bytes));
    fail("not a .npy file: " + (kind.empty() ? "it lacks the signature of numpy.save; a raw dump "
                                               "needs a name that ends in .raw, .bin or .dat"
                                             : kind));
  }
  const auto take = [&](std::size_t count) {
    if (file.size() < count) fail("the file is cut short inside its header");
    const std::string_view taken = file.substr(0, count);
    file.remove_prefix(count);
    return taken;
  };
  const auto take_byte = [&] { return std::size_t{static_cast<unsigned char>(take(1)[0])}; };
  take(kMagic.size());
  const std::size_t major = take_byte();
  const std::size_t minor = take_byte();
  if (major < 1 || major > 3 || minor != 0) {
    fail("its .npy version is " + std::to_string(major) + "." + std::to_string(minor) +
         "; Winnow reads 1.0, 2.0 and 3.0");
  }
  std::size_t length = 0;
  for (int shift = 0; shift < (major == 1 ? 16 : 32); shift += 8) length |= take_byte() << shift;
  const std::string_view text = take(length);
  return {text, file};
}

std::string describe_unsupported(std::string_view code) {
  if (code.starts_with('O')) return "pickled Python objects";
  if (code.starts_with('U') || code.starts_with('S')) return "strings";
  if (code.find_first_of("cFDG") == 0) return "complex numbers";
  if (code.starts_with('M') || code.starts_with('m')) return "dates or durations";
  return "an unsupported type";
}

const ElementType& element_type(std::string_view descr) {
  std::string_view code = descr.substr(descr.find_first_of("<>|=") == 0 ? 1 : 0);
  for (const auto& [spelling, usual] : kOtherSpellings) {
    if (spelling == code) code = usual;
  }
  for (const ElementType& type : kElementTypes) {
    if (type.code == code) return type;
  }
  fail("it holds " + describe_unsupported(code) + " (dtype '" + std::string(descr.substr(0, 32)) +
       "'); Winnow takes bools, integers, and floats of 16 to 64 bits");
}

const ElementType& element_type(winnow_dtype dtype) {
  for (const ElementType& type : kElementTypes) {
    if (type.dtype == dtype) return type;
  }
  fail("a .npy file cannot hold dtype " + std::to_string(dtype));
}

// Like NumPy, refuses an empty array whose other dimensions overflow: its strides would too.
std::size_t byte_count(std::span<const std::int64_t> shape, std::size_t element_size) {
  auto count = static_cast<std::ptrdiff_t>(element_size);
  for (const std::int64_t dimension : shape) {
    if (dimension != 0 && __builtin_mul_overflow(count, dimension, &count)) {
      fail("the size of its shape overflows");
    }
  }
  const bool empty = std::find(shape.begin(), shape.end(), 0) != shape.end();
  return empty ? 0 : static_cast<std::size_t>(count);
}

void check_payload_size(std::size_t found, std::size_t needed) {
  if (found < needed) {
    fail("the file is cut short: its shape needs " + std::to_string(needed) +
         " bytes of data, but it has " + std::to_string(found));
  }
  if (found > needed) {
    fail(std::to_string(found - needed) + " bytes follow the array; save one array to a file");
  }
}

std::vector<std::int64_t> fortran_strides(std::span<const std::int64_t> shape) {
  std::vector<std::int64_t> strides;
  std::int64_t stride = 1;
  for (const std::int64_t dimension : shape) {
    strides.push_back(stride);
    stride *= dimension;
  }
  return strides;
}

}  // namespace

Array decode(std::vector<std::byte> file) {
  const auto [text, data] = split(file);
  Header fields = HeaderParser(text).parse();
  const ElementType& type = element_type(fields.descr);
  if (fields.shape.size() > WINNOW_MAX_RANK) {
    fail("its rank, " + std::to_string(fields.shape.size()) + ", exceeds the limit of " +
         std::to_string(WINNOW_MAX_RANK));
  }
  check_payload_size(data.size(), byte_count(fields.shape, type.size()));
  const bool foreign_order = fields.descr.starts_with(kNativeOrder == '<' ? '>' : '<');

  Array array{type.dtype, std::move(fields.shape), {}, std::move(file)};
  if (fields.fortran_order) array.strides = fortran_strides(array.shape);
  array.bytes.erase(array.bytes.begin(), array.bytes.end() - std::ssize(data));
  for (std::size_t at = 0; foreign_order && at < array.bytes.size(); at += type.size()) {
    std::reverse(array.bytes.data() + at, array.bytes.data() + at + type.size());
  }
  return array;
}

Array parse(std::span<const std::byte> file) { return decode({file.begin(), file.end()}); }

Array read(const std::string& path) {
  std::vector<std::byte> file = cli::read_file(path);
  try {
    return decode(std::move(file));
  } catch (const std::runtime_error& error) {
    fail(path + ": " + error.what());
  }
}

std::string header(const winnow_tensor& tensor) {
  const ElementType& type = element_type(tensor.dtype);
  std::string text = "{'descr': '";
  text += type.size() == 1 ? '|' : kNativeOrder;
  text += type.code;
  text += "', 'fortran_order': False, 'shape': (";
  for (std::int32_t axis = 0; axis < tensor.rank; ++axis) {
    if (axis > 0) text += ", ";
    text += std::to_string(tensor.shape[axis]);
  }
  text += tensor.rank == 1 ? ",), }" : "), }";

  // The format pads the header so that the payload can be mapped at an aligned address.
  constexpr std::size_t kAlignment = 64;
  constexpr std::size_t kPrefixSize = kMagic.size() + 4;
  text.append(kAlignment - 1 - (kPrefixSize + text.size()) % kAlignment, ' ');
  text += '\n';
  const std::string version_and_length = {1, 0, static_cast<char>(text.size() & 0xff),
                                          static_cast<char>(text.size() >> 8)};
  return std::string(kMagic) + version_and_length + text;
}

std::span<const std::byte> payload(const winnow_tensor& tensor) {
  if (tensor.strides != nullptr) fail("only a dense tensor can be written as a .npy file");
  const std::span shape(tensor.shape, static_cast<std::size_t>(tensor.rank));
  return {static_cast<const std::byte*>(tensor.data),
          byte_count(shape, element_type(tensor.dtype).size())};
}

}  // namespace winnow::npy
