#include "bench/load/sqs_body.h"

#include <boost/json/serialize.hpp>
#include <boost/json/string.hpp>
#include <boost/url/encode.hpp>
#include <boost/url/rfc/unreserved_chars.hpp>
#include <fmt/format.h>

namespace sluice::bench {

SqsBody::SqsBody(bool query, std::string_view action, std::string_view url)
    : query_(query),
      entry_name_(fmt::format("{}RequestEntry.", action)),
      text_(query ? fmt::format("Action={}&Version=2012-11-05&QueueUrl={}", action, url)
                  : fmt::format(R"({{"QueueUrl":{})", url)),
      opening_bytes_(text_.size()) {}

std::string SqsBody::encode(bool query, std::string_view text) {
  return query ? boost::urls::encode(text, boost::urls::unreserved_chars)
               : boost::json::serialize(boost::json::string(text));
}

void SqsBody::restart() {
  text_.resize(opening_bytes_);
  entries_ = 0;
}

void SqsBody::begin_entry() {
  const fmt::format_int id(entries_++);
  if (query_) return add("Id", id.c_str());
  text_.append(entries_ == 1 ? R"(,"Entries":[{"Id":")" : R"(},{"Id":")").append(id.c_str()).push_back('"');
}

void SqsBody::add(std::string_view name, std::string_view value) {
  if (!query_) {
    text_.append(R"(,")").append(name).append(R"(":)").append(value);
    return;
  }
  text_.push_back('&');
  if (entries_ > 0) text_.append(entry_name_).append(fmt::format_int(entries_).c_str()).push_back('.');
  text_.append(name).append("=").append(value);
}

std::string_view SqsBody::finish() {
  if (!query_) text_.append(entries_ > 0 ? "}]}" : "}");
  return text_;
}

}  // namespace sluice::bench
