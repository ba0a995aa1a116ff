// The Query protocol's forms, as far as an action's checked input.

#include <array>

#include "api/aws/errors.h"
#include "api/aws/input.h"
#include "api/aws/protocols.h"
#include "api/sns/api.h"
#include "api/sqs/api.h"
#include "base/check.h"
#include "target.h"

using namespace sluice;

namespace {

void fuzz_forms(std::string_view input) {
  const http::Request request{.method = "POST",
                              .path = "/",
                              .headers = {{"Content-Type", "application/x-www-form-urlencoded"}},
                              .body = std::string(input)};
  const std::array services{&sqs::service(), &sns::service()};
  const aws::Service* service = services.front();
  try {
    boost::json::object form = aws::parse_form(request, {});
    service = &aws::choose_service(services, request, form);
    const aws::ActionRequest asked = aws::parse_query_request(*service, request, std::move(form));
    aws::check_types(asked.service, asked.input);
  } catch (const aws::Error& error) {
    require(aws::xml_response(*service, error, "id").status < 500);
  }
}

const FuzzTarget forms_target("forms", fuzz_forms);

}  // namespace
