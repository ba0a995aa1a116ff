#pragma once

#include "api/aws/errors.h"
#include "api/aws/input.h"
#include "api/aws/service.h"

namespace sluice::sqs {

using namespace aws;

// Amazon SQS. Serve it with aws::handle.
const Service& service();

}  // namespace sluice::sqs
