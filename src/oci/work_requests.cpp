#include "oci/work_requests.h"

#include <map>
#include <string_view>

#include <fmt/format.h>

#include "base/check.h"
#include "base/crypto.h"
#include "base/loop.h"
#include "base/text.h"
#include "oci/operations.h"
#include "oci/paging.h"

namespace sluice::oci {
namespace {

constexpr std::string_view work_prefix = "oci/work/";

std::string work_key(std::uint64_t id) { return fmt::format("{}{}", work_prefix, id); }

pb::OciWorkRequest parse_work_request(const std::string& record) {
  pb::OciWorkRequest work;
  require(work.ParseFromString(record));
  return work;
}

pb::OciWorkRequest find_work_request(const Call& call) {
  const auto record =
      call.broker().catalog().record(work_key(call.resource_number(Resource::work_request)), Loop::current().now());
  if (!record) throw not_found("work request");
  return parse_work_request(*record);
}

const char* action_of(const pb::OciWorkRequest& work) {
  return work.operation() == pb::OciWorkRequest::CREATE_QUEUE ? "CREATED" : "DELETED";
}

json::object describe_work_request(const Ids& ids, const pb::OciWorkRequest& work) {
  const std::string queue = ids.format(Resource::queue, work.queue());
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
  model["resources"].emplace_array().push_back(json::object{
      {"entityType", "queue"},
      {"actionType", action_of(work)},
      {"identifier", queue},
      {"entityUri", "/queues/" + queue},
  });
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
  const std::uint64_t id = secure_random_number();
  const std::function<void(CatalogEdit&)> work_and_record = [&](CatalogEdit& edit) {
    const WorkDone done = work(edit);
    pb::OciWorkRequest record;
    record.set_id(id);
    record.set_operation(operation);
    record.set_queue(done.queue);
    record.set_compartment_id(done.compartment_id);
    record.set_finished_at(to_millis(edit.now()));
    edit.put_record(work_key(id), record.SerializeAsString(), edit.now() + history_retention);
  };
  co_await call.broker().change_catalog(work_and_record);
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
    if ((!compartment || compartment == work.compartment_id()) && (!ocid || id == work.id())) add_by_time(list, work);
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
