// The Query protocol's forms, as far as an action's checked input.

#include "base/check.h"
#include "sqs/errors.h"
#include "sqs/input.h"
#include "sqs/query_protocol.h"
#include "target.h"

using namespace sluice;

void fuzz(std::string_view input) {
  const http::Request request{.method = "POST",
                              .path = "/",
                              .headers = {{"Content-Type", "application/x-www-form-urlencoded"}},
                              .body = std::string(input)};
  try {
    sqs::check_types(sqs::parse_query_request(request, {}).input);
  } catch (const sqs::Error& error) {
    require(sqs::xml_response(error, "id").status < 500);
  }
}
