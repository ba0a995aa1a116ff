#include "store/postgres/connection.h"

#include <algorithm>
#include <array>
#include <future>
#include <thread>
#include <utility>
#include <vector>

#include <absl/strings/ascii.h>
#include <boost/endian/conversion.hpp>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <libpq-fe.h>
#include <poll.h>

namespace sluice::postgres {
namespace {

constexpr Oid bytea_type = 17;
constexpr Oid bigint_type = 20;
constexpr Oid text_type = 25;
constexpr int binary_format = 1;
constexpr std::string_view disk_full_state = "53100";
constexpr std::string_view read_only_state = "25006";
constexpr std::string_view idle_timeout_state = "57P05";

constexpr Millis answer_grace{250};  // For the server's own report of a timeout to arrive.
constexpr Millis cancel_patience{500};
constexpr Millis failover_check_period{100};

// Compare-and-swap needs each statement to see the newest row. This form, unlike SET TRANSACTION, needs no BEGIN.
constexpr const char* set_isolation = "SET transaction_isolation = 'read committed'";

// The server stops the statement even if this process is gone by then. transaction_timeout exists from PostgreSQL 17.
constexpr const char* set_timeouts =
    "SELECT set_config('statement_timeout', $1, true), set_config('lock_timeout', '2s', true), "
    "CASE WHEN current_setting('transaction_timeout', true) <> '0' THEN set_config('transaction_timeout', '0', true) "
    "END";

std::string_view field_of(const PGresult* result, int field) {
  const char* text = PQresultErrorField(result, field);
  return text ? text : "";
}

[[noreturn]] void throw_error_in(const PGresult* result) {
  const std::string cause(field_of(result, PG_DIAG_MESSAGE_PRIMARY));
  const std::string_view state = field_of(result, PG_DIAG_SQLSTATE);
  if (state == disk_full_state) throw StoreFull(database_error(cause).what());
  if (state == idle_timeout_state) throw SessionExpired(database_error(cause).what());
  throw database_error(cause.empty() ? PQresultErrorMessage(result) : cause);
}

}  // namespace

StoreError database_error(std::string cause) {
  std::ranges::replace_if(cause, absl::ascii_isspace, ' ');
  absl::RemoveExtraAsciiWhitespace(&cause);
  return StoreError(fmt::format("PostgreSQL: {}", cause));
}

Connection::Connection(const std::string& url, std::shared_ptr<KnownPrimary> primary)
    : primary_(std::move(primary)), handle_(nullptr, PQfinish) {
  const Hosts hosts = hosts_of(url);
  std::vector<std::string> failures;
  for (const std::size_t first = primary_->host; failures.size() < hosts.each.size();) {
    const std::size_t at = (first + failures.size()) % hosts.each.size();
    try {
      open(url, hosts, hosts.each[at]);
      primary_->host = at;
      primary_->started_at = server_started_at_;
      return;
    } catch (const StoreError& failure) {
      failures.emplace_back(failure.what());
    }
  }
  throw StoreError(fmt::to_string(fmt::join(failures, "; ")));
}

void Connection::open(const std::string& url, const Hosts& hosts, const Host& host) {
  handle_.reset(log_in(url, host));
  PGconn* handle = handle_.get();
  if (PQstatus(handle) != CONNECTION_OK || PQsetnonblocking(handle, 1) != 0 || PQenterPipelineMode(handle) == 0) fail();
  PQsetNoticeReceiver(handle, note_warning, this);
  if (hosts.unfit.empty()) return;
  const Rows server = transact(fmt::format("SELECT {}, pg_postmaster_start_time()", hosts.unfit), {}, hosts.patience);
  if (server.number(0, 0) != 0) {
    throw database_error(fmt::format("the server at {}, port {}, is read-only", PQhost(handle), PQport(handle)));
  }
  server_started_at_ = server.number(0, 1);
}

// An idle connection becomes readable only when the server closes it.
bool Connection::still_open() const {
  pollfd socket{.fd = PQsocket(handle_.get()), .events = POLLIN};
  return !superseded() && poll(&socket, 1, 0) == 0;
}

bool Connection::superseded() const { return server_started_at_ != 0 && server_started_at_ != primary_->started_at; }

Rows Connection::run(const std::string& statement, std::initializer_list<Parameter> parameters, Deadline deadline) {
  send(statement.c_str(), parameters);
  return finish(deadline);
}

Rows Connection::transact(const std::string& statement, std::initializer_list<Parameter> parameters, Millis timeout) {
  send(set_isolation);
  send(set_timeouts, {std::to_string(timeout.count())});
  return run(statement, parameters, std::chrono::steady_clock::now() + timeout + answer_grace);
}

// Commits what was sent, unless it began a transaction, and gives the last statement's rows.
Rows Connection::finish(Deadline deadline) {
  if (PQpipelineSync(handle_.get()) == 0) fail();
  while (PQflush(handle_.get()) > 0) wait_for(POLLIN | POLLOUT, deadline);

  // The commit follows the rows, so only the end of all results says that it succeeded.
  Rows rows;
  const PGresult* error = nullptr;  // Held by `rows`.
  for (;;) {
    PGresult* result = next_result(deadline);
    if (!result && PQstatus(handle_.get()) != CONNECTION_OK) fail();
    if (!result) continue;  // Between two statements.
    Rows held(result);
    if (PQresultStatus(result) == PGRES_PIPELINE_SYNC) break;
    if (error) continue;
    rows = std::move(held);
    if (PQresultStatus(result) != PGRES_FATAL_ERROR) continue;
    error = result;
    const bool session_goes_on = field_of(error, PG_DIAG_SEVERITY_NONLOCALIZED) == "ERROR";
    if (!session_goes_on || field_of(error, PG_DIAG_SQLSTATE) == read_only_state) throw_error_in(error);
  }
  sound_ = PQtransactionStatus(handle_.get()) != PQTRANS_INERROR;
  const bool only_local = std::exchange(committed_only_locally_, false);
  if (error) throw_error_in(error);
  if (only_local) throw database_error("a commit was only local, and may not have reached the standby");
  return rows;
}

// Detects the warning that a commit was not replicated. The source function's name is the same in every locale.
void Connection::note_warning(void* connection, const PGresult* notice) {
  if (field_of(notice, PG_DIAG_SOURCE_FUNCTION) == "SyncRepWaitForLSN" ||
      field_of(notice, PG_DIAG_MESSAGE_DETAIL).find("committed locally") != std::string_view::npos) {
    static_cast<Connection*>(connection)->committed_only_locally_ = true;
  }
}

void Connection::send(const char* statement, std::initializer_list<Parameter> parameters) {
  sound_ = false;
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
  if (PQsendQueryParams(handle_.get(), statement, static_cast<int>(values.size()), types.data(), values.data(),
                        lengths.data(), formats.data(), binary_format) == 0) {
    fail();
  }
}

PGresult* Connection::next_result(Deadline deadline) {
  while (PQisBusy(handle_.get()) != 0) wait_for(POLLIN, deadline);
  return PQgetResult(handle_.get());
}

// May return early. A pooler keeps its clients waiting for a dead server, so this also watches for a new primary.
void Connection::wait_for(short events, Deadline deadline) {
  const auto left = std::chrono::ceil<Millis>(deadline - std::chrono::steady_clock::now());
  pollfd socket{.fd = PQsocket(handle_.get()), .events = events};
  if (socket.fd < 0) fail();
  if (poll(&socket, 1, static_cast<int>(std::clamp(left, Millis{0}, failover_check_period).count())) != 0) {
    // If the session has ended, the results say why.
    if (PQconsumeInput(handle_.get()) == 0 && PQstatus(handle_.get()) == CONNECTION_OK) fail();
  } else if (superseded()) {
    throw database_error("a statement got no answer, and another server has become the primary");
  } else if (left <= Millis{0}) {
    cancel();
    throw database_error("a statement got no answer in time. The server may be waiting for a synchronous standby");
  }
}

// statement_timeout does not end a commit's wait for a standby, and neither does closing the connection. PQcancel has
// no time limit, so it gets a thread. A pooler passes the request on only while this connection is open.
void Connection::cancel() const {
  const std::shared_ptr<PGcancel> request(PQgetCancel(handle_.get()), PQfreeCancel);
  std::packaged_task<void()> deliver([request] {
    std::array<char, 256> ignored{};
    PQcancel(request.get(), ignored.data(), static_cast<int>(ignored.size()));
  });
  const std::future<void> delivered = deliver.get_future();
  std::thread(std::move(deliver)).detach();
  delivered.wait_for(cancel_patience);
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
