#pragma once

#include <string>

#include <millrace/app/http/queries.hpp>

namespace millrace::detail {

/// All that the page shows, as JSON: of this worker, at `address`, and of the others that answer.
[[nodiscard]] std::string overview(const Plan& plan, Queries& queries, const WorkerStatus& own,
                                   const std::string& address, bool live);

}  // namespace millrace::detail
