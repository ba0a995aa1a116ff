#include "api/common/exchange.h"

#include <memory>
#include <optional>

#include <boost/json/monotonic_resource.hpp>

#include "api/aws/input.h"
#include "api/aws/protocols.h"
#include "crypto/uuid.h"

namespace sluice::aws {
namespace {

// Added to the body's size to size the JSON arena, so that most requests need only one allocation.
constexpr std::size_t tree_overhead_bytes = 512;

class AwsExchange : public api::Exchange {
 public:
  using Error = aws::Error;

  AwsExchange(const Service& service, const http::Request& request)
      : service_(service),
        target_(request.header("X-Amz-Target")),
        memory_(request.body.size() + tree_overhead_bytes) {}

  [[nodiscard]] std::string_view name() const { return service_.name; }
  [[nodiscard]] ApiTimings* api_timings() const { return service_.api_timings; }

  // A queue's policy may admit callers who do not sign.
  static auth::Caller identify(const auth::Gate& gate, const http::Request& request) { return gate.identify(request); }

  api::Operation route(const http::Request& request) {
    asked_.emplace(target_ ? parse_json_request(service_, request, *target_, &memory_)
                           : parse_query_request(service_, request, &memory_));
    return {asked_->action.access};
  }

  Task<json::object> run(const api::Call& call) {
    check_types(asked_->service, asked_->input);
    result_ = target_ ? make_json_result() : make_xml_result(*asked_, request_id_.text());
    return asked_->action.run(call_.emplace(Call{call, &memory_, !target_, result_.get()}), asked_->input);
  }

  http::Response answer(const json::object& output) {
    for (const auto& member : output) result_->add_tree(member.key(), member.value());
    return result_->finish();
  }

  [[nodiscard]] http::Response refuse(const Error& error) const {
    return target_ ? json_response(error) : xml_response(service_, error, request_id_.text());
  }

  void add_headers(const http::Request& /*request*/, http::Response& response) const {
    response.headers.emplace_back("x-amzn-RequestId", request_id_.text());
  }

 private:
  const Service& service_;
  const Uuid request_id_ = random_uuid();
  const std::optional<std::string_view> target_;  // X-Amz-Target, which only the JSON protocol has.
  json::monotonic_resource memory_;
  std::optional<ActionRequest> asked_;
  std::unique_ptr<Result> result_;
  std::optional<Call> call_;
};

}  // namespace

const Action& Service::action(std::string_view wanted) const {
  const auto found = std::ranges::find(actions, wanted, &Action::name);
  if (found != actions.end()) return *found;
  throw Error(errors::invalid_action, "The action {} is not valid for this endpoint.", excerpt(wanted));
}

Task<http::Response> handle(const api::Context& context, http::Request& request, const Service& service) {
  return api::handle<AwsExchange>(context, request, service, request);
}

}  // namespace sluice::aws
