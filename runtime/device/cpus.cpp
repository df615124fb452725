#include "runtime/device/cpus.h"

#include <sched.h>

#include <algorithm>
#include <system_error>
#include <thread>

#include "base/file.h"
#include "base/text.h"

namespace wavecast::runtime {
namespace {

namespace fs = std::filesystem;

int cpus_in_affinity() {
  cpu_set_t cpus;
  if (sched_getaffinity(0, sizeof(cpus), &cpus) == 0) return CPU_COUNT(&cpus);
  return std::max(1, static_cast<int>(std::thread::hardware_concurrency()));
}

// Empty if the file is missing or unreadable.
std::string contents(const fs::path& path) {
  std::error_code ignored;
  try {
    return fs::exists(path, ignored) ? read_stream(path, 1 << 20) : "";
  } catch (const std::system_error&) {
    return {};
  }
}

// A cgroup's CPU quota in whole CPUs, rounded up. cgroup v2 has "QUOTA PERIOD" in one file, and v1
// has a file for each number. A quota of "max" or -1 means no limit.
int64_t cpu_quota_of(const fs::path& group, bool is_unified) {
  const std::vector<std::string> words = split(
      is_unified ? contents(group / "cpu.max")
                 : contents(group / "cpu.cfs_quota_us") + contents(group / "cpu.cfs_period_us"),
      " \n");
  if (words.size() != 2) return INT64_MAX;
  const int64_t quota = parse_integer<int64_t>(words[0]).value_or(0);
  const int64_t period = parse_integer<int64_t>(words[1]).value_or(0);
  return quota > 0 && period > 0 ? (quota - 1) / period + 1 : INT64_MAX;
}

}  // namespace

int available_cpus(const fs::path& root) {
  int64_t count = cpus_in_affinity();
  // Each line is "NUMBER:CONTROLLERS:PATH". cgroup v2 lists no controllers.
  for (const std::string& line : split(contents(root / "proc/self/cgroup"), "\n")) {
    const size_t first = line.find(':') + 1;
    const size_t second = line.find(':', first);
    if (second == std::string::npos) continue;
    const std::string controllers = line.substr(first, second - first);
    if (!controllers.empty() && std::ranges::count(split(controllers, ","), "cpu") == 0) continue;
    // Every ancestor's quota applies too, and a container may see its own cgroup as the root.
    fs::path group = root / "sys/fs/cgroup" / (controllers.empty() ? "" : "cpu");
    count = std::min(count, cpu_quota_of(group, controllers.empty()));
    for (const std::string& name : split(line.substr(second + 1), "/")) {
      count = std::min(count, cpu_quota_of(group /= name, controllers.empty()));
    }
  }
  return static_cast<int>(count);
}

}  // namespace wavecast::runtime
