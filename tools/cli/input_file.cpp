#include "input_file.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <cctype>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <memory>
#include <stdexcept>
#include <utility>

namespace winnow::cli {
namespace {

struct CloseFile {
  void operator()(std::FILE* file) const { std::fclose(file); }
};

[[noreturn]] void fail_to_read(const std::string& path, const std::string& reason) {
  throw std::runtime_error("cannot read '" + path + "': " + reason);
}

}  // namespace

std::vector<std::byte> read_file(const std::string& path, std::size_t size_limit) {
  const std::unique_ptr<std::FILE, CloseFile> file(std::fopen(path.c_str(), "rb"));
  struct stat status = {};
  if (!file || fstat(fileno(file.get()), &status) != 0) fail_to_read(path, std::strerror(errno));
  if (S_ISDIR(status.st_mode)) fail_to_read(path, "it is a directory, not a file");

  const auto check_size = [&](std::size_t size) {
    if (size <= size_limit) return size;
    fail_to_read(path, "it exceeds the limit of " + std::to_string(size_limit >> 20) + " MiB");
  };
  // A pipe tells no size, so the buffer grows until a read falls short.
  constexpr std::size_t kPipeStep = 1 << 16;
  std::vector<std::byte> bytes(check_size(static_cast<std::size_t>(status.st_size)) + 1);
  std::size_t size = 0;
  while (true) {
    size = check_size(size + std::fread(bytes.data() + size, 1, bytes.size() - size, file.get()));
    if (size < bytes.size()) break;
    bytes.resize(size + kPipeStep);
  }
  if (std::ferror(file.get())) fail_to_read(path, std::strerror(errno));
  bytes.resize(size);
  return bytes;
}

bool has_extension(std::string_view path, std::string_view extension) {
  return path.size() >= extension.size() &&
         std::equal(extension.rbegin(), extension.rend(), path.rbegin(),
                    [](char wanted, unsigned char found) { return wanted == std::tolower(found); });
}

std::string_view recognize_file(std::span<const std::byte> bytes) {
  constexpr std::string_view kUtf16 = "it is UTF-16 or UTF-32 text; Winnow reads JSON as UTF-8";
  constexpr std::string_view kPickle = "it is a Python pickle; write arrays with numpy.save";
  constexpr std::pair<std::string_view, std::string_view> kSignatures[] = {
      {"version https://git-lfs", "it is a Git LFS pointer; fetch the file with 'git lfs pull'"},
      {"PK\x03\x04",
       "it is a zip archive, such as a .npz; unzip it, or give arrays under a name that ends in "
       ".npz"},
      {"\x1f\x8b", "it is compressed with gzip; unpack it first"},
      {"\x93NUMPY", "it is a .npy array"},
      {"\x80\x02", kPickle},
      {"\x80\x03", kPickle},
      {"\x80\x04", kPickle},
      {"\x80\x05", kPickle},
      {"\xff\xfe", kUtf16},
      {"\xfe\xff", kUtf16},
  };
  const std::string_view text = as_text(bytes);
  if (text.empty()) return "it is empty";
  if (is_binary_graph(bytes)) return "it is a Winnow graph";
  for (const auto& [signature, description] : kSignatures) {
    if (text.starts_with(signature)) return description;
  }
  const std::string_view start = text.substr(0, 4);
  if (start.size() == 4 && std::count(start.begin(), start.end(), '\0') >= 2 &&
      (start.find('{') != std::string_view::npos || start.ends_with("\xfe\xff"))) {
    return kUtf16;
  }
  return {};
}

bool is_onnx_model(std::string_view path, std::span<const std::byte> bytes) {
  // ONNX has no identifier, but writers put its first field first, and no JSON starts with that
  // tag.
  return has_extension(path, ".onnx") || as_text(bytes).starts_with('\x08');
}

GraphFormat format_of_graph(std::string_view path, std::span<const std::byte> bytes) {
  if (is_binary_graph(bytes)) return GraphFormat::binary;
  const std::string kind(recognize_file(bytes));
  if (!kind.empty()) throw std::runtime_error("not a graph: " + kind);
  if (is_onnx_model(path, bytes)) return GraphFormat::onnx;
  // The JSON parser would stop at a null byte, and take what came before for the whole file.
  if (as_text(bytes).find('\0') != std::string_view::npos) {
    throw std::runtime_error(
        "not a graph: it lacks the identifier of a .wnn file, and has null bytes, unlike JSON in "
        "UTF-8");
  }
  return GraphFormat::json;
}

}  // namespace winnow::cli
