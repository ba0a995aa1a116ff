#include "http/client.h"

#include <map>
#include <mutex>
#include <optional>
#include <stdexcept>
#include <thread>
#include <utility>

#include "async/thread_pool.h"
#include "base/check.h"
#include "http/transfer.h"

namespace sluice::http {
namespace {

// Runs every transfer on one thread of its own.
class CurlClient final : public Client {
 public:
  CurlClient(net::AllowedEndpoints allowed, std::string ca_file)
      : allowed_(std::move(allowed)), ca_file_(std::move(ca_file)) {}
  CurlClient(const CurlClient&) = delete;
  CurlClient& operator=(const CurlClient&) = delete;

  ~CurlClient() override {
    std::unique_lock lock(mutex_);
    stopping_ = true;
    if (multi_) curl_->multi_wakeup(multi_);
    lock.unlock();
    if (thread_.joinable()) thread_.join();
  }

  void post(Post request, Done done) override {
    const std::lock_guard lock(mutex_);
    asked_.push_back({std::move(request), std::move(done)});
    if (multi_) curl_->multi_wakeup(multi_);
    if (std::exchange(running_, true)) return;
    if (thread_.joinable()) thread_.join();
    thread_ = std::thread([this] { run(); });
  }

 private:
  struct Asked {
    Post post;
    Done done;
  };
  struct Running {
    std::unique_ptr<Transfer> transfer;
    Done done;
  };

  void run() {
    name_this_thread("http-client");
    if (!load()) return;
    constexpr int idle_millis = 60'000;
    while (std::optional<std::vector<Asked>> asked = take_asked()) {
      for (Asked& each : *asked) begin(std::move(each));
      int count = 0;
      curl_->multi_perform(multi_, &count);
      while (const CURLMsg* ended = curl_->multi_info_read(multi_, &count)) end(ended->easy_handle, ended->data.result);
      curl_->multi_poll(multi_, nullptr, 0, idle_millis, nullptr);
    }
    for (const auto& [handle, running] : transfers_) curl_->multi_remove_handle(multi_, handle);
    transfers_.clear();
    curl_->multi_cleanup(multi_);
  }

  // On failure the thread ends, and the next call tries again.
  bool load() {
    try {
      const Libcurl& curl = Libcurl::load();
      const std::lock_guard lock(mutex_);
      curl_ = &curl;
      multi_ = curl.multi_init();
      require(multi_ != nullptr);
      curl.multi_setopt(multi_, CURLMOPT_MAXCONNECTS, idle_connections_max);
      return true;
    } catch (const std::runtime_error& failure) {
      const std::lock_guard lock(mutex_);
      for (Asked& each : std::exchange(asked_, {})) each.done({.error = failure.what()});
      running_ = false;
      return false;
    }
  }

  // Nothing once the client is stopping.
  std::optional<std::vector<Asked>> take_asked() {
    const std::lock_guard lock(mutex_);
    if (stopping_) return std::nullopt;
    return std::exchange(asked_, {});
  }

  void begin(Asked asked) {
    auto transfer = std::make_unique<Transfer>(*curl_, std::move(asked.post), allowed_, ca_file_);
    CURL* handle = transfer->handle();
    if (!handle) return asked.done(transfer->result(CURLE_COULDNT_CONNECT));
    require(curl_->multi_add_handle(multi_, handle) == CURLM_OK);
    transfers_.emplace(handle, Running{std::move(transfer), std::move(asked.done)});
  }

  void end(CURL* handle, CURLcode code) {
    curl_->multi_remove_handle(multi_, handle);
    Running ended = std::move(transfers_.extract(handle).mapped());
    ended.done(ended.transfer->result(code));
  }

  const net::AllowedEndpoints allowed_;
  const std::string ca_file_;

  std::mutex mutex_;
  std::vector<Asked> asked_;
  bool running_ = false;
  bool stopping_ = false;
  const Libcurl* curl_ = nullptr;
  CURLM* multi_ = nullptr;
  std::thread thread_;
  std::map<CURL*, Running> transfers_;  // Only that thread uses it.
};

}  // namespace

std::unique_ptr<Client> make_client(net::AllowedEndpoints allowed, std::string ca_file) {
  return std::make_unique<CurlClient>(std::move(allowed), std::move(ca_file));
}

}  // namespace sluice::http
