// The command that shows a queue's figures over the last hours.

#include <algorithm>

#include <fmt/format.h>

#include "base/text.h"
#include "cli/remote/actions.h"
#include "cli/remote/terminal.h"
#include "model/counters.h"

namespace sluice::remote {
namespace {

// Over the time since the sample before. A receive that is given back lowers its total.
json::object rates_between(const json::value& before, const json::value& after) {
  const auto seconds = static_cast<double>(number_at(after, "at") - number_at(before, "at")) / 1000;
  json::object rates;
  for (const Counter& counter : all_counters()) {
    const std::int64_t growth = number_at(after, counter.member) - number_at(before, counter.member);
    if (counter.kind == Counter::total)
      rates.emplace(counter.member, static_cast<double>(std::max<std::int64_t>(growth, 0)) / seconds);
  }
  return rates;
}

std::vector<std::string> history_cells(const json::value& sample) {
  const auto figure = [&](std::string_view member) { return fmt::to_string(number_at(sample, member)); };
  const std::int64_t age = number_at(sample, "oldestAgeMillis");
  std::vector<std::string> cells{to_rfc3339(from_millis(number_at(sample, "at"))).substr(0, 19) + 'Z', figure("ready"),
                                 figure("inFlight"), figure("delayed"), age == 0 ? "-" : brief_duration(age)};
  const json::value* rates = sample.as_object().if_contains("perSecond");
  for (const Counter& counter : all_counters()) {
    if (counter.column.empty()) continue;
    if (counter.kind != Counter::total) {
      cells.push_back(figure(counter.member));
    } else {
      cells.push_back(rates ? fmt::format("{:.1f}", rates->at(counter.member).as_double()) : "-");
    }
  }
  return cells;
}

}  // namespace

void show_history(Session& session, const Arguments& arguments) {
  const json::value history =
      session.admin("GET", queue_path(arguments.queue, "/history"), {{"minutes", fmt::to_string(arguments.minutes)}});
  std::vector<std::string> headings{"TIME", ">READY", ">IN FLIGHT", ">DELAYED", ">OLDEST"};
  for (const Counter& counter : all_counters()) {
    if (!counter.column.empty()) headings.push_back(fmt::format(">{}", counter.column));
  }
  Table table(std::move(headings));
  const json::array& samples = list_at(history, "samples");
  for (std::size_t at = 0; at < samples.size(); ++at) {
    json::value sample = samples[at];
    if (at > 0) sample.as_object().emplace("perSecond", rates_between(samples[at - 1], sample));
    arguments.json ? print_json(sample) : table.add(history_cells(sample));
  }
  if (arguments.json) return;
  table.print();
  if (samples.empty()) {
    print_note(fmt::format("No sample yet. The history starts with the server, and at this span has one each {}.",
                           brief_duration(number_at(history, "stepMillis"))));
  }
}

}  // namespace sluice::remote
