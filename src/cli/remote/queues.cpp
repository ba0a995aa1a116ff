// The commands that list, create, delete, purge and watch queues.

#include <algorithm>
#include <thread>

#include <boost/json/serialize.hpp>
#include <boost/json/value_from.hpp>
#include <fmt/format.h>

#include "cli/remote/actions.h"
#include "cli/remote/terminal.h"
#include "model/counters.h"
#include "model/names.h"

namespace sluice::remote {
namespace {

constexpr std::uint32_t queues_per_page = 1000;

std::int64_t messages_in(const json::value& figures) {
  return number_at(figures, "ready") + number_at(figures, "inFlight") + number_at(figures, "delayed");
}

// Null if the queue's shard did not answer.
const json::value* figures_of(const json::value& queue) { return queue.as_object().if_contains("figures"); }

std::vector<std::string> stock_cells(const json::value& queue) {
  const json::value* figures = figures_of(queue);
  if (!figures) return {text_at(queue, "name"), "?", "?", "?", "?", "?"};
  const auto count = [&](std::string_view name) { return fmt::to_string(number_at(*figures, name)); };
  const std::string age = messages_in(*figures) == 0 ? "-" : brief_duration(number_at(*figures, "oldestAgeMillis"));
  return {text_at(queue, "name"), count("ready"), count("inFlight"), count("delayed"), age, count("channels")};
}

Table stock_table(const std::vector<std::string>& further) {
  std::vector<std::string> headings{"QUEUE", ">READY", ">IN FLIGHT", ">DELAYED", ">OLDEST", ">CHANNELS"};
  headings.insert(headings.end(), further.begin(), further.end());
  return Table(std::move(headings));
}

std::string redrive_policy_for(Session& session, const Arguments& arguments) {
  const Location place = session.location();
  return json::serialize(json::object{{"deadLetterTargetArn", queue_arn(place, arguments.dead_letter_queue)},
                                      {"maxReceiveCount", arguments.max_receive_count}});
}

std::string describe_contents(Session& session, const std::string& queue) {
  const json::value described = session.admin("GET", queue_path(queue));
  const json::value* figures = figures_of(described);
  return figures ? count_of(messages_in(*figures), "message") : "messages";
}

std::string describe_selected(Session& session, const Arguments& arguments) {
  try {
    const json::value answer =
        session.admin("GET", queue_path(arguments.queue, "/counts"), with_selector(arguments.channel));
    return count_of(number_at(list_at(answer, "counts").at(0), "messages"), "message");
  } catch (const std::runtime_error&) {
    return "messages";  // Release 1 has no such route. Any other refusal comes again from the purge.
  }
}

void report(const Arguments& arguments, std::string_view verb, const std::string& what) {
  arguments.json ? print_json(json::object{{"queue", arguments.queue}}) : print_line(fmt::format("{} {}", verb, what));
}

void purge_here(Session& session, const Arguments& arguments) {
  const bool whole = arguments.channel.empty();
  const std::string what =
      whole ? arguments.queue : fmt::format("channel {} of {}", arguments.channel, arguments.queue);
  if (!arguments.yes) {
    const std::string contents =
        whole ? describe_contents(session, arguments.queue) : describe_selected(session, arguments);
    confirm(fmt::format("delete the {} in {}", contents, what));
  }
  const json::object answer =
      session.admin("DELETE", queue_path(arguments.queue, "/messages"), with_selector(arguments.channel));
  const json::value* messages = answer.if_contains("messages");  // Release 1 does not say.
  if (messages && arguments.json) return print_json(json::object{{"queue", arguments.queue}, {"messages", *messages}});
  report(arguments, "Purged", what);
  if (messages) print_note(fmt::format("It held {}.", count_of(number_at(answer, "messages"), "message")));
}

void purge_everywhere(Session& session, const Arguments& arguments) {
  if (!arguments.yes) {
    confirm(fmt::format(
        "delete the messages in channel {} of {}, of its {}, and of its dead-letter queues, whichever queue those came "
        "from",
        arguments.channel, arguments.queue, has_topic_mark(arguments.queue) ? "subscriptions" : "consumer groups"));
  }
  const Query query = with_selector(arguments.channel, {{"everywhere", "true"}});
  const json::value answer = session.admin("DELETE", queue_path(arguments.queue, "/messages"), query);
  for (const json::value& each : list_at(answer, "purged")) {
    const std::string messages = count_of(number_at(each, "messages"), "message");
    arguments.json
        ? print_json(each)
        : print_line(fmt::format("Purged channel {} of {}: {}", arguments.channel, text_at(each, "queue"), messages));
  }
}

// Adds each queue's rates since the earlier listing. A total that has fallen is taken to have restarted from 0.
void add_rates(json::value& listing, const json::value& earlier) {
  const auto millis =
      static_cast<double>(std::max<std::int64_t>(number_at(listing, "now") - number_at(earlier, "now"), 1));
  std::map<std::string, const json::value*> before;
  for (const json::value& queue : list_at(earlier, "queues")) before.emplace(text_at(queue, "name"), figures_of(queue));
  for (json::value& queue : listing.at("queues").as_array()) {
    const json::value* old_figures = before[text_at(queue, "name")];
    if (!old_figures || !figures_of(queue)) continue;
    json::object rates;
    for (const Counter& counter : all_counters()) {
      if (counter.kind != Counter::total) continue;
      const std::string_view name = counter.member;
      const std::int64_t total = number_at(*figures_of(queue), name);
      const std::int64_t old_total = number_at(*old_figures, name);
      rates.emplace(name, 1000 * static_cast<double>(total < old_total ? total : total - old_total) / millis);
    }
    queue.as_object().emplace("perSecond", std::move(rates));
  }
}

std::string top_cell(const json::value& queue, const Counter& counter) {
  if (counter.kind != Counter::total)
    return figures_of(queue) ? fmt::to_string(number_at(*figures_of(queue), counter.member)) : "";
  const json::value* rates = queue.as_object().if_contains("perSecond");
  return rates ? fmt::format("{:.1f}", rates->at(counter.member).as_double()) : "-";
}

void print_top(const json::value& listing) {
  std::vector<std::string> headings;
  for (const Counter& counter : all_counters()) {
    if (!counter.column.empty()) headings.push_back(fmt::format(">{}", counter.column));
  }
  Table table = stock_table(headings);
  for (const json::value& queue : list_at(listing, "queues")) {
    std::vector<std::string> cells = stock_cells(queue);
    for (const Counter& counter : all_counters()) {
      if (!counter.column.empty()) cells.push_back(top_cell(queue, counter));
    }
    table.add(std::move(cells));
  }
  if (output_is_terminal()) clear_screen();
  table.print();
}

}  // namespace

void list_queues(Session& session, const Arguments& arguments) {
  Query query{{"search", arguments.search}, {"hidden", "true"}, {"limit", fmt::to_string(queues_per_page)}};
  Table table = stock_table({">SIZE", "DEAD LETTERS TO"});
  do {
    const json::value page = session.admin("GET", "queues", query);
    for (const json::value& queue : list_at(page, "queues")) {
      if (arguments.json) print_json(queue);
      std::vector<std::string> cells = stock_cells(queue);
      cells.push_back(figures_of(queue) ? brief_size(number_at(*figures_of(queue), "bytes")) : "?");
      cells.push_back(text_at(queue, "deadLetterQueue"));
      table.add(std::move(cells));
    }
    query["after"] = text_at(page, "next");
  } while (!query["after"].empty());
  if (!arguments.json) table.print();
}

void create_queue(Session& session, const Arguments& arguments) {
  if (has_topic_mark(arguments.queue)) return create_topic(session, arguments);
  json::object attributes = json::value_from(arguments.attributes).as_object();
  if (is_fifo_name(arguments.queue)) attributes.emplace("FifoQueue", "true");
  if (!arguments.dead_letter_queue.empty()) attributes["RedrivePolicy"] = redrive_policy_for(session, arguments);
  const json::value made = session.sqs("CreateQueue", {{"QueueName", arguments.queue}, {"Attributes", attributes}});
  const std::string url = text_at(made, "QueueUrl");
  arguments.json ? print_json(json::object{{"queue", arguments.queue}, {"url", url}}) : print_line(url);
}

void delete_queue(Session& session, const Arguments& arguments) {
  if (has_topic_mark(arguments.queue)) return delete_topic(session, arguments);
  if (!arguments.yes)
    confirm(fmt::format("delete {} and its {}", arguments.queue, describe_contents(session, arguments.queue)));
  session.sqs("DeleteQueue", json::object{{"QueueUrl", arguments.queue}});
  report(arguments, "Deleted", arguments.queue);
}

void purge_queue(Session& session, const Arguments& arguments) {
  arguments.everywhere ? purge_everywhere(session, arguments) : purge_here(session, arguments);
  if (const std::string branch = find_branch(session, arguments.queue, arguments.channel); !branch.empty())
    print_note(fmt::format("{} is one channel. To purge the branch, give '{}*'.", arguments.channel, branch));
}

void show_top(Session& session, const Arguments& arguments) {
  const unsigned room = screen_lines() > 2 ? screen_lines() - 2 : 20;
  const std::uint32_t rows = arguments.limit != 0 ? arguments.limit : std::min(room, queues_per_page);
  const Query query{
      {"search", arguments.search}, {"order", arguments.order}, {"hidden", "true"}, {"limit", fmt::to_string(rows)}};
  const bool live = output_is_terminal() && !arguments.json;
  json::value earlier = session.admin("GET", "queues", query);
  if (live) print_top(earlier);
  for (std::uint32_t shown = 0; arguments.updates == 0 || shown < arguments.updates; ++shown) {
    std::this_thread::sleep_for(std::chrono::duration<double>(arguments.interval_seconds));
    json::value listing = session.admin("GET", "queues", query);
    add_rates(listing, earlier);
    arguments.json ? print_json(listing) : print_top(listing);
    earlier = std::move(listing);
  }
}

}  // namespace sluice::remote
