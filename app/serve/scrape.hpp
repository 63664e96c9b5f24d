#pragma once

#include <millrace/app/serve/peers.hpp>
#include <millrace/engine/plan.hpp>
#include <millrace/engine/query/showcase.hpp>
#include <millrace/engine/watch/exposition.hpp>

namespace millrace::detail {

/// Adds the library's metrics, of this worker alone.
void expose_worker(const Plan& plan, const WorkerStatus& worker, const Showcase& showcase, Exposition& out);

}  // namespace millrace::detail
