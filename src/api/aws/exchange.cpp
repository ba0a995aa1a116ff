#include "api/common/exchange.h"

#include <memory>
#include <optional>

#include <boost/json/monotonic_resource.hpp>

#include "api/aws/input.h"
#include "api/aws/protocols.h"
#include "auth/sigv4.h"
#include "crypto/uuid.h"
#include "model/characters.h"
#include "model/policy_arns.h"

namespace sluice::aws {
namespace {

// Added to the body's size to size the JSON arena, so that most requests need only one allocation.
constexpr std::size_t tree_overhead_bytes = 512;

class AwsExchange : public api::Exchange {
 public:
  using Error = aws::Error;

  AwsExchange(Services services, const http::Request& request)
      : services_(services),
        request_(request),
        target_(request.header("X-Amz-Target")),
        service_(target_ ? services.front() : nullptr),
        query_in_json_(!target_ && accepts_json(request)),
        memory_(request.body.size() + tree_overhead_bytes) {}

  [[nodiscard]] std::string_view name() const { return service().name; }
  [[nodiscard]] ApiTimings* api_timings() const { return service().api_timings; }

  // A queue's policy may admit callers who do not sign.
  static auth::Caller identify(const auth::Gate& gate, const http::Request& request) { return gate.identify(request); }

  api::Operation route(http::Request& request) {
    if (target_) {
      asked_.emplace(parse_json_request(*service_, request, *target_, &memory_));
    } else {
      json::object form = parse_form(request, &memory_);
      // Version 2 of boto asks SNS for JSON in this way.
      if (const json::value* wanted = form.if_contains("ContentType")) query_in_json_ |= *wanted == "JSON";
      service_ = &choose_service(services_, request, form);
      asked_.emplace(parse_query_request(*service_, request, std::move(form)));
    }
    std::string().swap(request.body);  // So that the next request finds this memory in the CPU's cache.
    return {asked_->action.access};
  }

  Task<json::object> run(const api::Call& call) {
    check_types(asked_->service, asked_->input);
    const auto make_query_result = query_in_json_ ? make_query_json_result : make_xml_result;
    result_ = target_ ? make_json_result() : make_query_result(*asked_, request_id_.text());
    return asked_->action.run(
        call_.emplace(Call{call, asked_->service, &memory_, !target_ && !query_in_json_, result_.get()}),
        asked_->input);
  }

  http::Response answer(const json::object& output) {
    for (const auto& member : output) result_->add_tree(member.key(), member.value());
    return result_->finish();
  }

  [[nodiscard]] http::Response refuse(const Error& error) const {
    const auto query_response = query_in_json_ ? query_json_response : xml_response;
    return target_ ? json_response(error) : query_response(service(), error, request_id_.text());
  }

  void add_headers(const http::Request& /*request*/, http::Response& response) const {
    response.headers.emplace_back("x-amzn-RequestId", request_id_.text());
  }

 private:
  // A request that is refused before its form has been read is judged by its signature alone.
  [[nodiscard]] const Service& service() const {
    const Service* known = service_ ? service_ : find_signed_service(services_, request_);
    return known ? *known : *services_.front();
  }

  Services services_;
  const http::Request& request_;
  const Uuid request_id_ = random_uuid();
  const std::optional<std::string_view> target_;  // X-Amz-Target, which only the JSON protocol has.
  const Service* service_;
  bool query_in_json_;
  json::monotonic_resource memory_;
  std::optional<ActionRequest> asked_;
  std::unique_ptr<Result> result_;
  std::optional<Call> call_;
};

}  // namespace

Location Call::location() const {
  Location here{options.account, options.region};
  std::optional<auth::Scope> scope = auth::claimed_scope(request);
  if (scope && is_identifier(scope->region) && broker.catalog().format_level() >= client_regions_level)
    here.client_regions.push_back(std::move(scope->region));
  return here;
}

bool Service::knows(std::string_view action_name) const {
  return std::ranges::count(actions, action_name, &Action::name) + std::ranges::count(unsupported, action_name) != 0;
}

const Action& Service::action(std::string_view wanted) const {
  const auto found = std::ranges::find(actions, wanted, &Action::name);
  if (found != actions.end()) return *found;
  if (knows(wanted)) throw Error(errors::invalid_action, "Sluice does not support the {} action {}.", name, wanted);
  throw Error(errors::invalid_action, "The action {} is not valid for this endpoint.", excerpt(wanted));
}

Task<http::Response> handle(const api::Context& context, http::Request& request, const Services& services) {
  return api::handle<AwsExchange>(context, request, services, request);
}

}  // namespace sluice::aws
