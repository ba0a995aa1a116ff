#pragma once

#include <string_view>

#include "api/sqs/api.h"
#include "async/task.h"
#include "catalog/catalog.h"

// Emulates AWS's 60 s wait after a queue is deleted or purged. Without --aws-cooldowns these do nothing.

namespace sluice::sqs {

void note_deleted(const Call& call, CatalogEdit& edit, std::string_view name);
void check_not_deleted_recently(const Call& call, const CatalogEdit& edit, std::string_view name);

Task<> note_purged(const Call& call, const Queue& queue);
void check_not_purged_recently(const Call& call, const Queue& queue);

}  // namespace sluice::sqs
