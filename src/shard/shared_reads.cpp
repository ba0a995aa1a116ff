#include "shard/shared_reads.h"

namespace sluice {
namespace {

// A read this large takes no further body, which bounds how long the first answer in it waits.
constexpr std::size_t batch_bytes_full = 4 << 20;

}  // namespace

void SharedReads::read(std::vector<BodyPlace> places, Done done) {
  const auto request = std::make_shared<Request>(Request{std::move(places), std::move(done)});
  for (std::size_t index = 0; index < request->places.size(); ++index) {
    const auto claims = under_way_.find(request->places[index].position());
    if (claims == under_way_.end()) {
      waiting_.push_back({request, index});
    } else {
      claims->second.push_back({request, index});
    }
  }
  read_waiting();
}

void SharedReads::read_ahead(std::vector<BodyPlace> places, Done done) {
  const auto request = std::make_shared<Request>(Request{std::move(places), std::move(done), true});
  std::vector<BodyPlace> batch;
  for (std::size_t index = 0; index < request->places.size(); ++index) claim_or_add({request, index}, batch);
  if (!batch.empty()) start(std::move(batch), true);
}

void SharedReads::read_waiting() {
  if (reading_for_answers_) return;
  std::vector<BodyPlace> batch;
  const Request* last = nullptr;
  for (std::size_t bytes = 0; !waiting_.empty(); waiting_.pop_front()) {
    Claim& claim = waiting_.front();
    const bool next_answer = std::exchange(last, claim.request.get()) != claim.request.get();
    if (next_answer && bytes >= batch_bytes_full && !batch.empty()) break;
    bytes += claim.place().bytes;
    claim_or_add(std::move(claim), batch);
  }
  reading_for_answers_ = !batch.empty();
  if (reading_for_answers_) start(std::move(batch), false);
}

void SharedReads::claim_or_add(Claim claim, std::vector<BodyPlace>& batch) {
  auto& claims = under_way_[claim.place().position()];
  if (claims.empty()) batch.push_back(claim.place());
  claims.push_back(std::move(claim));
}

void SharedReads::start(std::vector<BodyPlace> batch, bool ahead) {
  readers_.post(
      [this, alive = session_.shared_from_this(), batch = std::move(batch), ahead, ended = session_.ended()]() mutable {
        // The next session waits for this one's reads, and the store may be what has failed.
        BodiesRead read = ended ? BodiesRead(batch.size(), "it has stopped") : log_.read_bodies(batch);
        session_.loop().post([this, alive = std::move(alive), batch = std::move(batch), read = std::move(read),
                              ahead]() mutable { hand_out(batch, std::move(read), ahead); });
      });
}

void SharedReads::hand_out(const std::vector<BodyPlace>& batch, BodiesRead read, bool ahead) {
  std::vector<std::shared_ptr<Request>> answered;
  for (std::size_t at = 0; at < batch.size(); ++at) {
    auto claims = std::move(under_way_.extract(batch[at].position()).mapped());
    std::optional<std::string>& body = read.bodies[at];
    const bool failed = !body;
    for (Claim& claim : claims) {
      Request& request = *claim.request;
      if (failed && ahead && !request.ahead) {
        waiting_.push_back(std::move(claim));
        continue;
      }
      if (failed) {
        request.result.error = read.error;
      } else if (&claim == &claims.back()) {
        request.result.bodies[claim.index].swap(body);
      } else {
        request.result.bodies[claim.index] = body;
      }
      if (--request.unanswered == 0) answered.push_back(claim.request);
    }
  }
  if (!ahead) reading_for_answers_ = false;
  read_waiting();
  for (const auto& request : answered) request->done(std::move(request->result));
}

}  // namespace sluice
