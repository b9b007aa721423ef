#include "output_files.hpp"

#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <deque>
#include <stdexcept>
#include <system_error>

#include "text.hpp"

namespace winnow::cli {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void throw_errno() { throw std::system_error(errno, std::generic_category()); }

// Holds back the signals that ask a program to stop, so that they leave no temporary files.
class DeferredSignals {
 public:
  DeferredSignals() {
    for (std::size_t i = 0; i < std::size(kSignals); ++i) {
      previous_[i] = std::signal(kSignals[i], [](int number) { pending_ = number; });
    }
  }
  DeferredSignals(const DeferredSignals&) = delete;
  ~DeferredSignals() {
    for (std::size_t i = 0; i < std::size(kSignals); ++i) std::signal(kSignals[i], previous_[i]);
    if (const int number = pending_.exchange(0)) std::raise(number);
  }

 private:
  static constexpr int kSignals[] = {SIGHUP, SIGINT, SIGTERM};
  static inline std::atomic<int> pending_ = 0;
  void (*previous_[std::size(kSignals)])(int);
};

// Refuses a file that exists, so a file system that equates two names cannot lose one's contents.
void write_new_file(const fs::path& path, const OutputFile& contents) {
  std::FILE* file = std::fopen(path.c_str(), "wbx");
  if (file == nullptr) throw_errno();
  const auto put = [&](const auto& bytes) {
    return bytes.empty() || std::fwrite(bytes.data(), 1, bytes.size(), file) == bytes.size();
  };
  const bool written = put(contents.header) && put(contents.payload) && std::fflush(file) == 0 &&
                       fsync(fileno(file)) == 0;
  const int cause = errno;
  const bool closed = std::fclose(file) == 0;
  if (!written) errno = cause;
  if (!written || !closed) throw_errno();
}

// Files are written to new/ in a private folder beside their destinations, then renamed. Those
// that they replace are kept in old/ until the last rename has worked.
class Transaction {
 public:
  explicit Transaction(const fs::path& folder) : folder_(folder.empty() ? "." : folder) {}
  Transaction(const Transaction&) = delete;

  ~Transaction() {
    std::error_code ignored;
    const bool restored = restore();
    if (restored && !staging_.empty()) fs::remove_all(staging_, ignored);
    for (; !created_.empty(); created_.pop_back()) fs::remove(created_.back(), ignored);
  }

  void begin() {
    fs::path partial;
    for (const fs::path& part : folder_) {
      partial /= part;
      if (fs::is_directory(partial)) continue;
      if (fs::exists(partial)) throw std::system_error(make_error_code(std::errc::not_a_directory));
      if (fs::create_directory(partial)) created_.push_back(partial);
    }
    std::string pattern = folder_ / ".winnow-XXXXXX";
    if (mkdtemp(pattern.data()) == nullptr) throw_errno();
    staging_ = pattern;
    fs::create_directory(staging_ / "new");
    fs::create_directory(staging_ / "old");
  }

  void stage(const OutputFile& file) { write_new_file(staging_ / "new" / file.name, file); }

  void install(const std::string& name) {
    const fs::path destination = folder_ / name;
    const fs::file_status status = fs::symlink_status(destination);
    if (fs::is_regular_file(status)) {
      std::error_code ignored;  // Some file systems have no permissions.
      fs::permissions(staging_ / "new" / name, status.permissions() & fs::perms::all, ignored);
    } else if (fs::exists(status) && !fs::is_symlink(status)) {
      throw std::system_error(make_error_code(fs::is_directory(status) ? std::errc::is_a_directory
                                                                       : std::errc::file_exists));
    }
    if (fs::exists(status)) keep(destination, staging_ / "old" / name);
    touched_.push_back({name, fs::exists(status)});
    fs::rename(staging_ / "new" / name, destination);
  }

  void commit() {
    touched_.clear();
    created_.clear();
  }

 private:
  struct Touched {
    std::string name;
    bool existed;
  };

  // With a hard link, where the file system has them, the destination is never missing.
  static void keep(const fs::path& destination, const fs::path& backup) {
    std::error_code no_link;
    fs::create_hard_link(destination, backup, no_link);
    if (no_link) fs::rename(destination, backup);
  }

  // False if an old file is still in old/, which must then outlive the program.
  bool restore() {
    bool restored = true;
    for (const auto& [name, existed] : touched_) {
      std::error_code failure;
      if (existed) {
        fs::rename(staging_ / "old" / name, folder_ / name, failure);
        restored = restored && !failure;
      } else {
        fs::remove(folder_ / name, failure);
      }
    }
    return restored;
  }

  fs::path folder_;
  fs::path staging_;
  std::vector<fs::path> created_;
  std::vector<Touched> touched_;
};

template <typename Step>
void attempt(const fs::path& destination, Step step) {
  try {
    step();
  } catch (const std::system_error& error) {
    throw std::runtime_error("cannot write '" + destination.string() +
                             "': " + error.code().message());
  }
}

// Transactions end last to first, since a folder that one has made may hold those of later ones.
struct Transactions {
  ~Transactions() {
    while (!open.empty()) open.pop_back();
  }
  std::deque<Transaction> open;
};

}  // namespace

void write_files(const fs::path& folder, std::span<const OutputFile> files) {
  const FilesInFolder only = {folder, files};
  write_files({&only, 1});
}

void write_files(std::span<const FilesInFolder> folders) {
  const DeferredSignals deferred;
  Transactions transactions;
  for (const FilesInFolder& group : folders) {
    const fs::path& folder = group.folder;
    Transaction& transaction = transactions.open.emplace_back(folder);
    attempt(group.files.empty() ? folder : folder / group.files[0].name,
            [&] { transaction.begin(); });
    for (const auto& file : group.files)
      attempt(folder / file.name, [&] { transaction.stage(file); });
  }
  for (std::size_t i = 0; i < folders.size(); ++i) {
    for (const auto& file : folders[i].files) {
      attempt(folders[i].folder / file.name, [&] { transactions.open[i].install(file.name); });
    }
  }
  for (Transaction& transaction : transactions.open) transaction.commit();
}

std::string file_name_for(std::string_view tensor_name, std::size_t position) {
  // Escaping '%' keeps names apart, and escaping '~' keeps shortened ones apart from the rest.
  constexpr std::string_view kReserved = "/\\:*?\"<>|%~";
  constexpr std::size_t kLongestStem = 200;
  std::string stem;
  while (!tensor_name.empty() && stem.size() < kLongestStem) {
    const char first = tensor_name[0];
    const std::size_t length = printable_length(tensor_name);
    const bool bad_start = stem.empty() && (first == '.' || first == '-');
    if (length == 0 || bad_start || kReserved.find(first) != std::string_view::npos) {
      char escape[4];
      std::snprintf(escape, sizeof escape, "%%%02X", static_cast<unsigned char>(first));
      stem += escape;
    } else {
      stem += tensor_name.substr(0, length);
    }
    tensor_name.remove_prefix(std::max<std::size_t>(length, 1));
  }
  if (stem.empty() || !tensor_name.empty()) stem += "~" + std::to_string(position);
  return stem + ".npy";
}

}  // namespace winnow::cli
