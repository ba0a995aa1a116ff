#include "store/postgres/connection.h"

#include <algorithm>
#include <array>
#include <vector>

#include <absl/strings/ascii.h>
#include <boost/endian/conversion.hpp>
#include <fmt/format.h>
#include <libpq-fe.h>
#include <poll.h>

namespace sluice::postgres {
namespace {

constexpr Oid bytea_type = 17;
constexpr Oid bigint_type = 20;
constexpr Oid text_type = 25;
constexpr int binary_format = 1;
constexpr std::string_view disk_full_state = "53100";

std::string_view field_of(const PGresult* result, int field) {
  const char* text = PQresultErrorField(result, field);
  return text ? text : "";
}

// The connection string comes last, so that it overrides these defaults, which detect a dead host within seconds.
PGconn* connect_to(const std::string& url) {
  const std::array keys{
      "target_session_attrs", "connect_timeout",  "tcp_user_timeout", "keepalives_idle",
      "keepalives_interval",  "application_name", "dbname",           static_cast<const char*>(nullptr)};
  const std::array values{"read-write", "2",      "3000",      "1",
                          "1",          "sluice", url.c_str(), static_cast<const char*>(nullptr)};
  return PQconnectdbParams(keys.data(), values.data(), 1);
}

}  // namespace

void check_connection_string(const std::string& url) {
  // libpq's own error message would quote the password.
  PQconninfoOption* parsed = PQconninfoParse(url.c_str(), nullptr);
  if (!parsed) throw StoreError("the store must be a connection string, such as postgresql://user@host:5432/database");
  PQconninfoFree(parsed);
}

StoreError database_error(std::string cause) {
  std::ranges::replace_if(cause, absl::ascii_isspace, ' ');
  absl::RemoveExtraAsciiWhitespace(&cause);
  return StoreError(fmt::format("PostgreSQL: {}", cause));
}

Connection::Connection(const std::string& url) : handle_(connect_to(url), PQfinish) {
  if (PQstatus(handle_.get()) != CONNECTION_OK || PQsetnonblocking(handle_.get(), 1) != 0) fail();
  PQsetNoticeReceiver(handle_.get(), note_warning, this);
}

// An idle connection becomes readable only when the server closes it.
bool Connection::still_open() const {
  pollfd socket{.fd = PQsocket(handle_.get()), .events = POLLIN};
  return poll(&socket, 1, 0) == 0;
}

Rows Connection::run(const std::string& statement, std::initializer_list<Parameter> parameters, Deadline deadline) {
  send(statement, parameters);
  for (int unsent = 0; (unsent = PQflush(handle_.get())) != 0;) {
    if (unsent < 0) fail();
    wait_for(POLLIN | POLLOUT, deadline);
  }
  // The commit follows the rows, so only the end of all results says that it succeeded.
  Rows rows;
  while (PGresult* result = next_result(deadline)) {
    rows = Rows(result);
    if (PQresultStatus(result) != PGRES_FATAL_ERROR) continue;
    const std::string cause(field_of(result, PG_DIAG_MESSAGE_PRIMARY));
    if (field_of(result, PG_DIAG_SQLSTATE) == disk_full_state) throw StoreFull(database_error(cause).what());
    throw database_error(cause.empty() ? PQresultErrorMessage(result) : cause);
  }
  if (committed_only_locally_) throw database_error("a commit was only local, and may not have reached the standby");
  return rows;
}

// Detects the warning that a commit was not replicated. The source function's name is the same in every locale.
void Connection::note_warning(void* connection, const PGresult* notice) {
  if (field_of(notice, PG_DIAG_SOURCE_FUNCTION) == "SyncRepWaitForLSN" ||
      field_of(notice, PG_DIAG_MESSAGE_DETAIL).find("committed locally") != std::string_view::npos) {
    static_cast<Connection*>(connection)->committed_only_locally_ = true;
  }
}

void Connection::send(const std::string& statement, std::initializer_list<Parameter> parameters) {
  std::vector<std::int64_t> numbers;
  numbers.reserve(parameters.size());
  std::vector<Oid> types;
  std::vector<const char*> values;
  std::vector<int> lengths;
  const auto add = [&](Oid type, std::string_view bytes) {
    types.push_back(type);
    values.push_back(bytes.empty() ? "" : bytes.data());
    lengths.push_back(static_cast<int>(bytes.size()));
  };
  for (const Parameter& parameter : parameters) {
    if (const auto* number = std::get_if<std::int64_t>(&parameter.value)) {
      const std::int64_t& stored = numbers.emplace_back(boost::endian::native_to_big(*number));
      add(bigint_type, {reinterpret_cast<const char*>(&stored), sizeof stored});
    } else if (const auto* text = std::get_if<std::string_view>(&parameter.value)) {
      add(text_type, *text);
    } else {
      add(bytea_type, std::get<Bytes>(parameter.value).data);
    }
  }
  const std::vector<int> formats(values.size(), binary_format);
  if (PQsendQueryParams(handle_.get(), statement.c_str(), static_cast<int>(values.size()), types.data(), values.data(),
                        lengths.data(), formats.data(), binary_format) == 0) {
    fail();
  }
}

PGresult* Connection::next_result(Deadline deadline) {
  while (PQisBusy(handle_.get()) != 0) wait_for(POLLIN, deadline);
  return PQgetResult(handle_.get());
}

void Connection::wait_for(short events, Deadline deadline) {
  const auto left = std::chrono::ceil<Millis>(deadline - std::chrono::steady_clock::now());
  pollfd socket{.fd = PQsocket(handle_.get()), .events = events};
  if (poll(&socket, 1, static_cast<int>(std::max(left, Millis{0}).count())) == 0) {
    throw database_error("a statement got no answer in time");
  }
  if (PQconsumeInput(handle_.get()) == 0) fail();
}

void Connection::fail() const { throw database_error(PQerrorMessage(handle_.get())); }

Rows::Rows(pg_result* result) : result_(result, PQclear) {}

int Rows::size() const { return PQntuples(result_.get()); }

std::uint64_t Rows::number(int row, int column) const {
  const std::string_view value = bytes(row, column);
  if (value.size() != sizeof(std::uint64_t)) return !value.empty() && value.front() != 0 ? 1 : 0;
  return boost::endian::load_big_u64(reinterpret_cast<const unsigned char*>(value.data()));
}

std::string_view Rows::bytes(int row, int column) const {
  return {PQgetvalue(result_.get(), row, column), static_cast<std::size_t>(PQgetlength(result_.get(), row, column))};
}

}  // namespace sluice::postgres
