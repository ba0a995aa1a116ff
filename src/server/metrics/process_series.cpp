// Latencies, errors, memory and the disk.

#include <filesystem>

#include <sys/stat.h>

#include "base/process_limits.h"
#include "server/metrics/series.h"
#include "store/shared_store.h"
#include "telemetry/timings.h"

namespace sluice::metrics {
namespace {

void add_histogram(Family& family, const std::string& labels, const Histogram& histogram) {
  const Histogram::Reading reading = histogram.read();
  std::uint64_t count = 0;
  for (std::size_t bucket = 0; bucket < reading.buckets.size(); ++bucket) {
    const bool bounded = bucket < Histogram::bounds_micros.size();
    const std::string bound =
        bounded ? fmt::to_string(static_cast<double>(Histogram::bounds_micros[bucket]) / 1e6) : "+Inf";
    count += reading.buckets[bucket];
    family.add(labels + (labels.empty() ? "" : ",") + label("le", bound), count, "_bucket");
  }
  family.add(labels, static_cast<double>(reading.nanos) / 1e9, "_sum").add(labels, count, "_count");
}

// Files may be deleted during the walk, so one that cannot be read is skipped.
std::uint64_t bytes_allocated_under(const std::string& directory) {
  constexpr std::uint64_t block_bytes = 512;
  std::uint64_t bytes = 0;
  std::error_code error;
  using Walk = std::filesystem::recursive_directory_iterator;
  for (Walk entry(directory, std::filesystem::directory_options::skip_permission_denied, error); entry != Walk();
       entry.increment(error)) {
    struct stat file{};
    if (stat(entry->path().c_str(), &file) == 0 && S_ISREG(file.st_mode)) bytes += file.st_blocks * block_bytes;
  }
  return bytes;
}

std::string gauge(std::string_view name, std::string_view help, std::uint64_t bytes) {
  return Family(name, "gauge", help).add("", bytes).text();
}

}  // namespace

std::string process_series(std::string_view version) {
  Family build("sluice_build_info", "gauge", "The server's version.");
  build.add(label("version", std::string(version)), 1);
  Family commits("sluice_commit_duration_seconds", "histogram", "Time to write and sync one frame of a shard's log.");
  add_histogram(commits, "", timings().commits);

  Family requests("sluice_request_duration_seconds", "histogram", "Time to answer, including a long poll's wait.");
  Family errors("sluice_request_errors_total", "counter", "Requests answered with an error.");
  const auto add_api = [&](const std::string& name, const ApiTimings& api) {
    const std::string labels = label("api", name) + ",";
    add_histogram(requests, labels + label("operation", "send"), api.sends);
    add_histogram(requests, labels + label("operation", "receive"), api.receives);
    add_histogram(requests, labels + label("operation", "delete"), api.deletes);
    add_histogram(requests, labels + label("operation", "other"), api.others);
    errors.add(labels + label("fault", "client"), api.client_errors.load());
    errors.add(labels + label("fault", "server"), api.server_errors.load());
  };
  add_api("sqs", timings().sqs);
  add_api("sns", timings().sns);
  add_api("oci", timings().oci);

  Family shortened("sluice_logs_shortened_total", "counter",
                   "Times that the database was seen to have lost a log's end.");
  shortened.add("", shortened_logs_reported());
  return build.text() + commits.text() + requests.text() + errors.text() + shortened.text();
}

std::string memory_series(const MemoryBudget& memory) {
  Family used("sluice_memory_used_bytes", "gauge", "Memory charged to one use.");
  Family limits("sluice_memory_limit_bytes", "gauge", "That use's share of the bound.");
  for (const auto& [name, account] : memory.accounts()) {
    const std::string labels = label("use", std::string(name));
    used.add(labels, account->used());
    limits.add(labels, account->limit());
  }
  return gauge("sluice_memory_bound_bytes", "The bound on the whole process.", memory.bound) +
         gauge("sluice_memory_resident_bytes", "Memory that the process occupies.", resident_bytes()) + used.text() +
         limits.text();
}

std::string disk_series(const std::string& directory) {
  std::error_code error;
  const std::filesystem::space_info space = std::filesystem::space(directory, error);
  if (error) return {};
  return gauge("sluice_disk_used_bytes", "Space that the data directory takes.", bytes_allocated_under(directory)) +
         gauge("sluice_disk_available_bytes", "Space left on its file system.", space.available) +
         gauge("sluice_disk_size_bytes", "The size of its file system.", space.capacity);
}

}  // namespace sluice::metrics
