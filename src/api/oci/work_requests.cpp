#include "api/oci/work_requests.h"

#include <optional>
#include <string_view>

#include <fmt/format.h>

#include "api/common/audit.h"
#include "api/oci/operations.h"
#include "api/oci/paging.h"
#include "async/loop.h"
#include "base/check.h"
#include "base/text.h"
#include "crypto/primitives.h"
#include "schema/serialize.h"

namespace sluice::oci {
namespace {

constexpr std::string_view work_prefix = "oci/work/";

constexpr std::string_view last_work_key = "oci/last-work";

// Ids are consecutive and keys form a ring, so past the limit each work request takes the place of the oldest.
std::string work_key(std::uint64_t id) { return fmt::format("{}{}", work_prefix, id % work_requests_max); }

pb::OciWorkRequest parse_work_request(const std::string& record) {
  pb::OciWorkRequest work;
  require(work.ParseFromString(record));
  return work;
}

// A key with grants only on channels sees just its own work, since the rest tells when other channels were purged.
bool may_see(const Call& call, const pb::OciWorkRequest& work, std::string_view queue_name) {
  const bool own = !work.key_id().empty() && work.key_id() == call.caller().key_id();
  return call.caller().may(own ? auth::inspecting.on_any_channel() : auth::inspecting, queue_name);
}

pb::OciWorkRequest find_work_request(const Call& call) {
  const std::uint64_t id = call.resource_number(Resource::work_request);
  const auto record = call.broker().catalog().record(work_key(id), Loop::current().now());
  if (!record || parse_work_request(*record).id() != id) throw not_found("work request");
  pb::OciWorkRequest work = parse_work_request(*record);
  const std::string queue_name = name_of_queue(call.broker().catalog(), work.queue());
  if (!may_see(call, work, queue_name)) call.require(queue_name);
  return work;
}

bool creates(pb::OciWorkRequest::Operation operation) {
  return operation == pb::OciWorkRequest::CREATE_QUEUE || operation == pb::OciWorkRequest::CREATE_CONSUMER_GROUP;
}

bool deletes(pb::OciWorkRequest::Operation operation) {
  return operation == pb::OciWorkRequest::DELETE_QUEUE || operation == pb::OciWorkRequest::DELETE_CONSUMER_GROUP;
}

std::optional<std::string> retry_token_key(const Call& call, pb::OciWorkRequest::Operation operation) {
  const auto token = call.header("opc-retry-token");
  if (!token || !creates(operation)) return std::nullopt;
  return fmt::format("oci/token/{}/{}{}", static_cast<int>(operation), sha256(*token), call.caller().key_id());
}

// The work request of the create that first came with this token.
std::optional<std::uint64_t> earlier_work(const CatalogEdit& edit, const std::string& token_key) {
  const auto record = edit.catalog().record(token_key, edit.now());
  if (!record) return std::nullopt;
  const pb::OciWorkRequest work = parse_work_request(*record);
  if (!edit.catalog().find(work.group() != 0 ? work.group() : work.queue())) {
    throw Error(409, "InvalidatedRetryToken", "What this retry token created has since been deleted.");
  }
  return work.id();
}

pb::OciWorkRequest new_work_request(const CatalogEdit& edit, pb::OciWorkRequest::Operation operation,
                                    const WorkDone& done) {
  const std::string last = edit.catalog().record(last_work_key, edit.now()).value_or("");
  pb::OciWorkRequest work;
  work.set_id(parse_number<std::uint64_t>(last).value_or(0) + 1);
  work.set_operation(operation);
  work.set_queue(done.queue);
  work.set_group(done.group);
  work.set_compartment_id(done.compartment_id);
  work.set_finished_at(to_millis(edit.now()));
  return work;
}

void record_work(CatalogEdit& edit, pb::OciWorkRequest work, const WorkDone& done) {
  if (const auto displaced = edit.catalog().record(work_key(work.id()), edit.now())) {
    const pb::OciWorkRequest oldest = parse_work_request(*displaced);
    for (const std::string& key : oldest.other_records()) edit.erase_record(key);
  }
  for (const auto& [key, value] : done.remembered) {
    edit.put_record(key, value, edit.now() + history_retention);
    work.add_other_records(key);
  }
  edit.put_record(work_key(work.id()), serialize(work), edit.now() + history_retention);
  edit.put_record(std::string(last_work_key), std::to_string(work.id()));
}

json::object describe_resource(const Ids& ids, const pb::OciWorkRequest& work) {
  const bool group = work.group() != 0;
  const std::string ocid =
      group ? ids.format_group(work.queue(), work.group()) : ids.format(Resource::queue, work.queue());
  const char* change = deletes(work.operation()) ? "DELETED" : "UPDATED";
  return {
      {"entityType", group ? "consumerGroup" : "queue"},
      {"actionType", creates(work.operation()) ? "CREATED" : change},
      {"identifier", ocid},
      {"entityUri", (group ? "/consumerGroups/" : "/queues/") + ocid},
  };
}

json::object describe_work_request(const Ids& ids, const pb::OciWorkRequest& work) {
  const std::string time = to_rfc3339(from_millis(work.finished_at()));
  json::object model{
      {"id", ids.format(Resource::work_request, work.id())},
      {"operationType", pb::OciWorkRequest::Operation_Name(work.operation())},
      {"status", "SUCCEEDED"},
      {"compartmentId", work.compartment_id()},
      {"percentComplete", 100},
      {"timeAccepted", time},
      {"timeStarted", time},
      {"timeFinished", time},
  };
  model["resources"].emplace_array().push_back(describe_resource(ids, work));
  return model;
}

json::object describe_log_entry(const pb::OciWorkRequest& work) {
  return {{"message", pb::OciWorkRequest::Operation_Name(work.operation()) + " succeeded."},
          {"timestamp", to_rfc3339(from_millis(work.finished_at()))}};
}

using WorkByTime = std::map<std::string, pb::OciWorkRequest>;

void add_by_time(WorkByTime& list, const pb::OciWorkRequest& work) {
  list.emplace(sort_key(from_millis(work.finished_at()), work.id()), work);
}

}  // namespace

Task<http::Response> do_work(Call& call, pb::OciWorkRequest::Operation operation, const Work& work) {
  const std::optional<std::string> token_key = retry_token_key(call, operation);
  std::uint64_t id = 0;
  const CatalogEditor work_and_record = [&](CatalogEdit& edit) {
    if (const auto earlier = token_key ? earlier_work(edit, *token_key) : std::nullopt) {
      id = *earlier;
      return;
    }
    WorkDone done = work(edit);
    pb::OciWorkRequest request = new_work_request(edit, operation, done);
    if (done.by_channel_grant) request.set_key_id(std::string(call.caller().key_id()));
    if (token_key) done.remembered.emplace(*token_key, serialize(request));
    record_work(edit, request, done);
    id = request.id();
  };
  co_await api::change_catalog(call.common(), work_and_record);
  http::Response response{.status = 202};
  response.headers.emplace_back("opc-work-request-id", call.ids().format(Resource::work_request, id));
  co_return response;
}

Task<http::Response> get_work_request(Call& call) {
  http::Response response = json_response(describe_work_request(call.ids(), find_work_request(call)));
  response.headers.emplace_back("retry-after", "1");
  co_return response;
}

Task<http::Response> list_work_requests(Call& call) {
  const Paging paging(call);
  const auto compartment = call.query("compartmentId");
  const auto ocid = call.query("workRequestId");
  const auto id = call.ids().parse(Resource::work_request, ocid.value_or(""));
  WorkByTime list;
  for (const pb::Record& record : call.broker().catalog().records(work_prefix, Loop::current().now())) {
    const pb::OciWorkRequest work = parse_work_request(record.value());
    const bool wanted = (!compartment || compartment == work.compartment_id()) && (!ocid || id == work.id());
    if (wanted && may_see(call, work, name_of_queue(call.broker().catalog(), work.queue()))) add_by_time(list, work);
  }
  co_return paging.respond(list, true, std::bind_front(describe_work_request, call.ids()));
}

// Work that fails is refused at once and leaves no work request, so none has errors.
Task<http::Response> list_work_request_errors(Call& call) {
  find_work_request(call);
  co_return Paging(call).respond(WorkByTime(), false, describe_log_entry);
}

Task<http::Response> list_work_request_logs(Call& call) {
  WorkByTime entries;
  add_by_time(entries, find_work_request(call));
  co_return Paging(call).respond(entries, false, describe_log_entry);
}

}  // namespace sluice::oci
