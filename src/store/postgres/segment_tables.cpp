#include "store/postgres/segment_tables.h"

#include <algorithm>
#include <numeric>

#include <boost/endian/conversion.hpp>
#include <fmt/format.h>

namespace sluice::postgres {
namespace {

// Each table takes several locks, of which a transaction has few.
constexpr int segments_in_a_read_max = 32;

// Joins adjacent bodies into runs, each of which lies in one frame. `order` indexes `places` by position, and loses
// those that the runs cover.
std::vector<BodyPlace> take_runs(std::span<const BodyPlace> places, std::span<const std::size_t>& order) {
  std::vector<BodyPlace> runs;
  for (int segments = 0; !order.empty(); order = order.subspan(1)) {
    const BodyPlace place = places[order.front()];
    const bool same_segment = !runs.empty() && runs.back().segment == place.segment;
    if (same_segment && place.offset <= runs.back().offset + runs.back().bytes) {
      runs.back().bytes = std::max(runs.back().bytes, place.offset + place.bytes - runs.back().offset);
    } else if (same_segment || ++segments <= segments_in_a_read_max) {
      runs.push_back(place);
    } else {
      break;
    }
  }
  return runs;
}

std::string array_of(std::span<const BodyPlace> places, std::uint32_t BodyPlace::* field) {
  std::string text;
  for (const BodyPlace& place : places) text.append(text.empty() ? "{" : ",").append(std::to_string(place.*field));
  return text + "}";
}

// Gives each run's number, from 1, and its bytes. The runs are in order of position.
Rows select_runs(std::string_view log, std::span<const BodyPlace> runs, RunStatement run) {
  std::string statement =
      "WITH runs AS (SELECT * FROM unnest($1::bigint[], $2::bigint[], $3::int[]) "
      "WITH ORDINALITY AS runs (segment, place, bytes, number))";
  for (std::size_t at = 0; at < runs.size(); ++at) {
    if (at > 0 && runs[at].segment == runs[at - 1].segment) continue;
    statement += fmt::format(
        "{} SELECT number, substring(bodies FROM (place - start - {} + 1)::int FOR bytes) FROM runs, LATERAL "
        "(SELECT start, bodies FROM {} WHERE start <= place ORDER BY start DESC LIMIT 1) AS frame WHERE segment = {}",
        at == 0 ? "" : " UNION ALL", frame_header_bytes, segment_table(log, runs[at].segment), runs[at].segment);
  }
  return run(statement, {array_of(runs, &BodyPlace::segment), array_of(runs, &BodyPlace::offset),
                         array_of(runs, &BodyPlace::bytes)});
}

}  // namespace

std::string segment_table(std::string_view log, SegmentId segment) {
  return fmt::format("sluice.\"{}/{}\"", log, segment);
}

std::uint64_t hash_of_header(std::string_view header) {
  return boost::endian::load_little_u64(reinterpret_cast<const unsigned char*>(header.data()));
}

void select_bodies(std::string_view log, std::span<const BodyPlace> places, RunStatement run, BodiesRead& read) {
  std::vector<std::size_t> order(places.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](std::size_t at) { return places[at].position(); });
  for (std::span<const std::size_t> rest = order; !rest.empty();) {
    const std::span<const std::size_t> before = rest;
    const std::vector<BodyPlace> runs = take_runs(places, rest);
    const Rows rows = select_runs(log, runs, run);
    std::vector<std::string_view> found(runs.size());
    for (int row = 0; row < rows.size(); ++row) found.at(rows.number(row, 0) - 1) = rows.bytes(row, 1);

    std::size_t within = 0;
    for (const std::size_t at : before.first(before.size() - rest.size())) {
      const BodyPlace place = places[at];
      if (within + 1 < runs.size() && runs[within + 1].position() <= place.position()) ++within;
      const std::size_t start = place.offset - runs[within].offset;
      if (start + place.bytes <= found[within].size()) {
        read.bodies[at].emplace(found[within].substr(start, place.bytes));
      } else {
        read.error = fmt::format("{} has no body at offset {}", segment_table(log, place.segment), place.offset);
      }
    }
  }
}

}  // namespace sluice::postgres
