#pragma once

#include <initializer_list>
#include <string>

#include "store/postgres/connection.h"

namespace sluice::postgres {

// One long, read-only transaction on the primary, which exists to hold a few locks. It keeps no snapshot between
// statements, so it does not hold back the removal of dead rows. It sets nothing beyond its own end, so a connection
// pooler can be used. Calls block, and throw StoreError. After a throw, do not use it again.
class ReadingTransaction {
 public:
  explicit ReadingTransaction(const std::string& url);

  // The locks that the statement takes last as long as the transaction.
  void hold(const std::string& statement);

  // The locks that the statement takes are released at once.
  Rows read(const std::string& statement, std::initializer_list<Parameter> parameters = {});

 private:
  Rows run(const std::string& statement, std::initializer_list<Parameter> parameters = {});

  Connection connection_;
};

}  // namespace sluice::postgres
