#include "async/durable_writes.h"

#include <array>
#include <future>
#include <optional>

#include <fcntl.h>
#include <gmock/gmock.h>

#include "async/event_loop.h"

namespace sluice {
namespace {

constexpr std::size_t direct_block_bytes = 4096;

// nullopt if the kernel did not take it.
std::optional<std::int64_t> write_durably(EventLoop& loop, int file, std::uint64_t offset, std::string_view bytes) {
  std::promise<std::optional<std::int64_t>> result;
  auto future = result.get_future();
  loop.post([&, shared = std::make_shared<decltype(result)>(std::move(result))] {
    const auto ended = [shared](std::int64_t written) { shared->set_value(written); };
    if (!loop.local<DurableWrites>().begin(file, offset, bytes, ended)) shared->set_value(std::nullopt);
  });
  return future.get();
}

TEST(DurableWrites, WritesEachBlockInItsPlaceAndReusesItsSlots) {
  constexpr std::size_t blocks = 100;
  const FileDescriptor file(::open(".", O_TMPFILE | O_RDWR | O_DIRECT | O_CLOEXEC, 0600));
  alignas(direct_block_bytes) std::array<char, direct_block_bytes> block{};
  for (std::size_t at = 0; at < blocks; ++at) {
    if (::write(file.number(), block.data(), block.size()) < 0) GTEST_SKIP() << "This file system has no direct I/O";
  }
  ASSERT_EQ(::fsync(file.number()), 0);

  EventLoop loop;
  for (std::size_t at = 0; at < blocks; ++at) {
    const auto letter = static_cast<char>(at + 1);
    block.fill(letter);
    const auto written = write_durably(loop, file.number(), at * block.size(), {block.data(), block.size()});
    if (!written && at == 0) GTEST_SKIP() << "This kernel or file system allows no such writes";
    ASSERT_THAT(written, testing::Optional(testing::AnyOf(direct_block_bytes, -EAGAIN)));
    if (*written < 0) continue;
    block.fill(0);
    ASSERT_EQ(::pread(file.number(), block.data(), block.size(), static_cast<off_t>(at * block.size())), *written);
    EXPECT_THAT(block, testing::Each(letter));
  }
}

TEST(DurableWrites, SaysAtOnceWhatTheKernelRefuses) {
  EventLoop loop;
  const FileDescriptor read_only(::open(".", O_RDONLY | O_CLOEXEC));
  EXPECT_EQ(write_durably(loop, read_only.number(), 0, "bytes"), std::nullopt);
}

}  // namespace
}  // namespace sluice
