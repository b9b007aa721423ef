#include "npz.hpp"

#include <zip.h>

#include <algorithm>
#include <memory>
#include <stdexcept>

#include "input_file.hpp"

namespace winnow::npy {
namespace {

using Archive = std::unique_ptr<zip_t, decltype(&zip_discard)>;

[[noreturn]] void fail(const std::string& message) { throw std::runtime_error(message); }

// The archive borrows `file`.
Archive open_archive(std::span<const std::byte> file) {
  if (!cli::as_text(file).starts_with("PK")) {
    const std::string kind(cli::recognize_file(file));
    fail("not a .npz file: " + (kind.empty() ? "it lacks the signature of numpy.savez" : kind));
  }
  zip_error_t error;
  zip_error_init(&error);
  zip_source_t* source = zip_source_buffer_create(file.data(), file.size(), 0, &error);
  zip_t* archive = source != nullptr ? zip_open_from_source(source, ZIP_RDONLY, &error) : nullptr;
  const std::string reason = zip_error_strerror(&error);
  zip_error_fini(&error);
  if (archive == nullptr) {
    zip_source_free(source);
    fail("the archive is damaged or cut short (" + reason + ")");
  }
  return {archive, zip_discard};
}

zip_stat_t describe_member(zip_t* archive, std::size_t place) {
  zip_stat_t member;
  if (zip_stat_index(archive, place, 0, &member) != 0) fail(zip_strerror(archive));
  return member;
}

std::vector<std::string> list_names(zip_t* archive) {
  std::vector<std::string> names(static_cast<std::size_t>(zip_get_num_entries(archive, 0)));
  for (std::size_t i = 0; i < names.size(); ++i) {
    names[i] = describe_member(archive, i).name;
    if (names[i].ends_with(".npy")) names[i].erase(names[i].rfind('.'));
  }
  return names;
}

// The stated size may be false, so memory is only touched as bytes arrive. libzip compares the
// checksum in the read that finds the end.
std::vector<std::byte> unpack(zip_t* archive, std::size_t place) {
  const std::unique_ptr<zip_file_t, decltype(&zip_fclose)> member(
      zip_fopen_index(archive, place, 0), zip_fclose);
  if (!member) fail(std::string("it cannot be unpacked (") + zip_strerror(archive) + ")");
  const std::size_t stated = describe_member(archive, place).size;
  constexpr std::size_t kStep = 1 << 20;
  std::vector<std::byte> bytes;
  bytes.reserve(stated + 1);
  for (zip_int64_t count = 1; count > 0;) {
    const std::size_t size = bytes.size();
    if (size > stated) fail("it is damaged: it holds more bytes than the archive states");
    bytes.resize(std::min(size + kStep, stated + 1));
    count = zip_fread(member.get(), bytes.data() + size, bytes.size() - size);
    if (count < 0) fail(std::string("it is damaged (") + zip_file_strerror(member.get()) + ")");
    bytes.resize(size + static_cast<std::size_t>(count));
  }
  return bytes;
}

std::vector<Array> decode_archive(std::span<const std::byte> file, std::uint64_t growth_limit,
                                  const Choice& choose) {
  const Archive archive = open_archive(file);
  const std::vector<std::string> names = list_names(archive.get());
  const std::vector<std::size_t> places = choose(names);
  std::uint64_t room = std::min<std::uint64_t>(growth_limit, PTRDIFF_MAX / 2) + file.size();
  for (const std::size_t place : places) {
    if (__builtin_sub_overflow(room, describe_member(archive.get(), place).size, &room)) {
      fail("unpacking it would exceed the memory limit of " + std::to_string(growth_limit) +
           " bytes (--memory-limit SIZE sets it)");
    }
  }
  std::vector<Array> arrays;
  for (const std::size_t place : places) {
    try {
      arrays.push_back(decode(unpack(archive.get(), place)));
    } catch (const std::runtime_error& error) {
      fail("array '" + names[place] + "': " + error.what());
    }
  }
  return arrays;
}

}  // namespace

std::vector<Array> read_archive(const std::string& path, std::uint64_t growth_limit,
                                const Choice& choose) {
  const std::vector<std::byte> file = cli::read_file(path);
  try {
    return decode_archive(file, growth_limit, choose);
  } catch (const std::runtime_error& error) {
    fail(path + ": " + error.what());
  }
}

}  // namespace winnow::npy
