#include "base/process_limits.h"

#include <algorithm>
#include <fstream>
#include <string>
#include <vector>

#include <absl/strings/str_split.h>
#include <sched.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/text.h"

namespace sluice {
namespace {

// Returns nullopt if there is no such file or word, or the word is "max" or -1, which mean no limit.
std::optional<std::uint64_t> number_in(const std::filesystem::path& file, int word_index = 0) {
  std::ifstream words(file);
  std::string word;
  for (int index = 0; index <= word_index; ++index) {
    if (!(words >> word)) return std::nullopt;
  }
  return parse_number<std::uint64_t>(word);
}

void lower_to_limits_in(const std::filesystem::path& folder, CgroupLimits& limits) {
  for (const char* name : {"memory.max", "memory.limit_in_bytes"}) {
    if (const auto bytes = number_in(folder / name))
      limits.memory_bytes = std::min(*bytes, limits.memory_bytes.value_or(*bytes));
  }
  const auto lower_cores = [&](std::optional<std::uint64_t> quota, std::optional<std::uint64_t> period) {
    if (!quota || !period || *period == 0) return;
    const auto cores = static_cast<unsigned>((*quota + *period - 1) / *period);
    limits.cores = std::min(cores, limits.cores.value_or(cores));
  };
  lower_cores(number_in(folder / "cpu.max", 0), number_in(folder / "cpu.max", 1));
  lower_cores(number_in(folder / "cpu.cfs_quota_us"), number_in(folder / "cpu.cfs_period_us"));
}

std::uint64_t page_bytes() { return static_cast<std::uint64_t>(sysconf(_SC_PAGESIZE)); }

}  // namespace

// Each line is "id:controllers:path". A container may see its own cgroup as the top folder, so every level is read.
CgroupLimits read_cgroup_limits(const std::filesystem::path& root) {
  CgroupLimits limits;
  std::ifstream memberships(root / "proc/self/cgroup");
  for (std::string line; std::getline(memberships, line);) {
    const std::vector<std::string> fields = absl::StrSplit(line, absl::MaxSplits(':', 2));
    if (fields.size() != 3) continue;
    std::filesystem::path folder = root / "sys/fs/cgroup" / fields[1];
    lower_to_limits_in(folder, limits);
    for (const std::filesystem::path& level : std::filesystem::path(fields[2]).relative_path()) {
      lower_to_limits_in(folder /= level, limits);
    }
  }
  return limits;
}

std::uint64_t usable_memory_bytes() {
  std::uint64_t bytes = static_cast<std::uint64_t>(sysconf(_SC_PHYS_PAGES)) * page_bytes();
  for (const auto resource : {RLIMIT_DATA, RLIMIT_AS}) {
    rlimit limit{};
    if (getrlimit(resource, &limit) == 0) bytes = std::min<std::uint64_t>(bytes, limit.rlim_cur);
  }
  return std::min(bytes, read_cgroup_limits().memory_bytes.value_or(bytes));
}

unsigned usable_cores() {
  cpu_set_t allowed;
  const unsigned cores = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : 1;
  return std::min(cores, read_cgroup_limits().cores.value_or(cores));
}

std::uint64_t resident_bytes() { return number_in("/proc/self/statm", 1).value_or(0) * page_bytes(); }

}  // namespace sluice
