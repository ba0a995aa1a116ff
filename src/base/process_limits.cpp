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

std::uint64_t usable_part_of(std::uint64_t limit) { return limit / 4 * 3; }

std::uint64_t limit_on(int resource) {
  rlimit limit{};
  return getrlimit(resource, &limit) == 0 ? limit.rlim_cur : RLIM_INFINITY;
}

struct Footprint {
  std::uint64_t address_space = 0;
  std::uint64_t resident = 0;
  std::uint64_t data = 0;
};

// All zero if it cannot be read.
Footprint read_footprint() {
  Footprint pages;
  std::uint64_t skipped = 0;
  std::ifstream("/proc/self/statm") >> pages.address_space >> pages.resident >> skipped >> skipped >> skipped >>
      pages.data;
  return {pages.address_space * page_bytes(), pages.resident * page_bytes(), pages.data * page_bytes()};
}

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
  const std::uint64_t machine = static_cast<std::uint64_t>(sysconf(_SC_PHYS_PAGES)) * page_bytes();
  return usable_part_of(std::min(
      {machine, read_cgroup_limits().memory_bytes.value_or(machine), limit_on(RLIMIT_DATA), limit_on(RLIMIT_AS)}));
}

unsigned usable_cores() {
  cpu_set_t allowed;
  const unsigned cores = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : 1;
  return std::min(cores, read_cgroup_limits().cores.value_or(cores));
}

std::size_t open_files_max() {
  rlimit files{};
  getrlimit(RLIMIT_NOFILE, &files);
  return files.rlim_cur;
}

std::uint64_t resident_bytes() { return read_footprint().resident; }

std::uint64_t bytes_beyond(std::uint64_t resident_bytes_max) {
  const Footprint footprint = read_footprint();
  const auto beyond = [](std::uint64_t bytes, std::uint64_t most) { return bytes - std::min(bytes, most); };
  return std::max({beyond(footprint.resident, resident_bytes_max),
                   beyond(footprint.data, usable_part_of(limit_on(RLIMIT_DATA))),
                   beyond(footprint.address_space, usable_part_of(limit_on(RLIMIT_AS)))});
}

}  // namespace sluice
