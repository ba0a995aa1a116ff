#include "server/file_plan.h"

#include "base/process_limits.h"
#include "net/capacity.h"
#include "store/file/file_store.h"

namespace sluice {
namespace {

// The standard streams, listeners, files read at a reload or for metrics, and one for each reader thread.
constexpr std::size_t process_files = 32;
constexpr std::size_t files_per_loop = 4;

// Besides the segments open for reading: one for writing, the reserve, and the directory while it is locked and synced.
constexpr std::size_t files_per_log = 4;

}  // namespace

std::size_t posts_max() { return std::min(Outreach().posts_max, open_files_max() / 4); }

std::size_t files_to_keep(const ServeOptions& options, std::uint32_t shards) {
  const std::size_t for_posts = options.allowed_endpoints.empty() ? 0 : posts_max() + http::idle_connections_max;
  const std::size_t own = process_files + files_per_loop * (options.threads + 1) + for_posts;
  // Each connection to the database may need a second, to cancel its statement.
  if (!options.store.empty())
    return own + std::size_t{2} * options.store_connections + 2 * net::peer_connections_max(options.threads);
  return own + (options.memory ? 0 : (files_per_log + open_segments_max()) * (shards + 1));
}

}  // namespace sluice
