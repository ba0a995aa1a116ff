#include "bench/load/signer.h"

#include <fmt/format.h>

#include "auth/sigv4.h"

namespace sluice::bench {

std::string_view Signer::sign(std::string_view request) {
  if (plan_.secret.empty()) return request;
  const Instant now = std::chrono::time_point_cast<Millis>(std::chrono::system_clock::now());
  if (request == given_ && now < signed_at_ + Seconds{60}) return signed_;
  given_ = request;
  signed_at_ = now;

  const std::string_view target = request.substr(request.find("AmazonSQS."));
  const http::Request parts{.method = "POST",
                            .path = plan_.endpoint.path,
                            .headers = {{"Host", plan_.endpoint.authority},
                                        {"Content-Type", "application/x-amz-json-1.0"},
                                        {"X-Amz-Target", target.substr(0, target.find('\r'))}},
                            .body = std::string(request.substr(request.find("\r\n\r\n") + 4))};
  signed_.assign(request.substr(0, request.find('\n') + 1));
  const auto add = [&](std::string_view name, std::string_view value) {
    signed_.append(name).append(": ").append(value).append("\r\n");
  };
  for (const auto& [name, value] : parts.headers) add(name, value);
  for (const auto& [name, value] : auth::sign_sigv4(parts, {plan_.key_id, plan_.secret, plan_.region}, now))
    add(name, value);
  add("Content-Length", fmt::format_int(parts.body.size()).c_str());
  return signed_.append("\r\n").append(parts.body);
}

}  // namespace sluice::bench
