#pragma once

#include <string>

#include <millrace/app/http/queries.hpp>

namespace millrace::detail {

/// Returns the data for the status page, as JSON. It covers this worker, which is at `address`, and the other workers
/// that answer.
[[nodiscard]] std::string overview(const Plan& plan, Queries& queries, const WorkerStatus& own,
                                   const std::string& address, bool live);

}  // namespace millrace::detail
