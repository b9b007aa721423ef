#include "platform/cores.hpp"

#include <algorithm>
#include <thread>

#ifdef __linux__
#include <fcntl.h>
#include <sched.h>
#include <unistd.h>

#include <climits>
#include <cstdio>
#include <cstdlib>
#include <span>
#include <string_view>
#endif

namespace winnow::internal {

#ifdef __linux__
namespace {

// Gives "" for a file that can't be read. It avoids stdio's streams, which would call malloc behind
// the back of a host's allocator.
const char* read_file(const char* folder, const char* name, std::span<char> text) {
  char path[PATH_MAX];
  if (std::snprintf(path, sizeof(path), "%s/%s", folder, name) >= PATH_MAX) return "";
  const int file = open(path, O_RDONLY | O_CLOEXEC);
  if (file < 0) return "";
  const ssize_t size = read(file, text.data(), text.size() - 1);
  close(file);
  text[static_cast<size_t>(std::max<ssize_t>(size, 0))] = '\0';
  return text.data();
}

// Version 2 has "QUOTA PERIOD" in one file, and version 1 a file for each. Without a quota they
// hold "max" and -1.
int limit_of_group(const char* folder, bool is_version_2) {
  char text[64];
  char* rest = nullptr;
  const char* quota_file = is_version_2 ? "cpu.max" : "cpu.cfs_quota_us";
  const long long quota = std::strtoll(read_file(folder, quota_file, text), &rest, 10);
  if (quota <= 0) return 0;
  const long long period =
      std::strtoll(is_version_2 ? rest : read_file(folder, "cpu.cfs_period_us", text), nullptr, 10);
  return period > 0 ? static_cast<int>(std::min<long long>((quota - 1) / period + 1, INT_MAX)) : 0;
}

int tighter(int a, int b) { return a == 0 || b == 0 ? a + b : std::min(a, b); }

// A container may see its own group as the root, and then only the last step finds a file.
int limit_along_path(const char* root, std::string_view group, bool is_version_2) {
  int limit = 0;
  for (size_t end = group.size(); end != std::string_view::npos; end = group.rfind('/')) {
    group = group.substr(0, end);
    char folder[PATH_MAX];
    std::snprintf(folder, sizeof(folder), "%s/sys/fs/cgroup%s%.*s", root,
                  is_version_2 ? "" : "/cpu", static_cast<int>(group.size()), group.data());
    limit = tighter(limit, limit_of_group(folder, is_version_2));
  }
  return limit;
}

// Removes the first field of `text`, with its separator, and returns it.
std::string_view take_field(std::string_view& text, char separator) {
  const std::string_view field = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(field.size() + 1, text.size()));
  return field;
}

}  // namespace

// Each line is NUMBER:CONTROLLERS:GROUP, and that of version 2 names no controller.
int cgroup_core_limit(const char* root) {
  char text[4096];
  int limit = 0;
  for (std::string_view lines = read_file(root, "proc/self/cgroup", text); !lines.empty();) {
    std::string_view line = take_field(lines, '\n');
    take_field(line, ':');
    std::string_view controllers = take_field(line, ':');
    const bool is_version_2 = controllers.empty();
    bool limits_cpu = is_version_2;
    while (!controllers.empty()) limits_cpu |= take_field(controllers, ',') == "cpu";
    if (limits_cpu) limit = tighter(limit, limit_along_path(root, line, is_version_2));
  }
  return limit;
}

int usable_core_count() {
  // Reading the files would take longer than all the rest of making a context.
  static const int kQuota = cgroup_core_limit("");
  cpu_set_t cores;
  const int count = sched_getaffinity(0, sizeof(cores), &cores) == 0
                        ? CPU_COUNT(&cores)
                        : static_cast<int>(std::thread::hardware_concurrency());
  return std::max(tighter(count, kQuota), 1);
}

#else

int cgroup_core_limit(const char* /*root*/) { return 0; }

int usable_core_count() {
  return static_cast<int>(std::max(std::thread::hardware_concurrency(), 1U));
}

#endif

}  // namespace winnow::internal
