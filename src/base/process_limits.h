#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>

// What the machine, the cgroups and the resource limits allow this process.

namespace sluice {

struct CgroupLimits {
  std::optional<std::uint64_t> memory_bytes;
  std::optional<unsigned> cores;  // The CPU quota, rounded up.
};

// The tightest limits of this process's cgroups and their ancestors, in version 1 or 2. Tests pass another `root`.
CgroupLimits read_cgroup_limits(const std::filesystem::path& root = "/");

// Three quarters of the least of the machine's memory, the cgroup's limit, and the limits on data and address space.
std::uint64_t usable_memory_bytes();

// The cores that the process may run on, or its cgroup's quota if that is less.
unsigned usable_cores();

std::size_t open_files_max();

// The memory that the process really occupies.
std::uint64_t resident_bytes();

// How far the process is past `resident_bytes_max`, or past three quarters of its limit on data or address space.
std::uint64_t bytes_beyond(std::uint64_t resident_bytes_max);

}  // namespace sluice
