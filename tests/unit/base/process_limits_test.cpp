#include "base/process_limits.h"

#include <fstream>

#include <gtest/gtest.h>
#include <unistd.h>

namespace sluice {
namespace {

class Cgroups : public testing::Test {
 protected:
  ~Cgroups() override { std::filesystem::remove_all(root); }

  void write(const std::string& path, const std::string& text) const {
    std::filesystem::create_directories((root / path).parent_path());
    std::ofstream(root / path) << text << '\n';
  }

  const std::filesystem::path root = testing::TempDir() + "sluice-cgroups-" + std::to_string(getpid());
};

TEST_F(Cgroups, Version2TakesTheTightestAncestor) {
  write("proc/self/cgroup", "0::/system.slice/sluice.service");
  write("sys/fs/cgroup/system.slice/memory.max", "500000000");
  write("sys/fs/cgroup/system.slice/cpu.max", "max 100000");
  write("sys/fs/cgroup/system.slice/sluice.service/memory.max", "max");
  write("sys/fs/cgroup/system.slice/sluice.service/cpu.max", "150000 100000");
  EXPECT_EQ(read_cgroup_limits(root).memory_bytes, 500'000'000U);
  EXPECT_EQ(read_cgroup_limits(root).cores, 2U);
}

TEST_F(Cgroups, Version1InAContainerHasItsLimitsAtTheTop) {
  write("proc/self/cgroup", "4:memory:/docker/abc\n2:cpu,cpuacct:/docker/abc");
  write("sys/fs/cgroup/memory/memory.limit_in_bytes", "419430400");
  write("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "50000");
  write("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us", "100000");
  EXPECT_EQ(read_cgroup_limits(root).memory_bytes, 419'430'400U);
  EXPECT_EQ(read_cgroup_limits(root).cores, 1U);
}

TEST_F(Cgroups, WithoutAQuotaThereIsNoLimit) {
  write("proc/self/cgroup", "1:cpu:/");
  write("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1");
  write("sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000");
  EXPECT_EQ(read_cgroup_limits(root).memory_bytes, std::nullopt);
  EXPECT_EQ(read_cgroup_limits(root).cores, std::nullopt);
}

}  // namespace
}  // namespace sluice
