#pragma once

#include <millrace/app/cli/settings.hpp>
#include <millrace/app/http/queries.hpp>
#include <millrace/app/http/status_registry.hpp>
#include <millrace/engine/metrics/metrics.hpp>

namespace millrace::detail {

/// What a live worker shows to other threads. They can go on asking after it has stopped.
struct Front {
  /// The plan must outlive it.
  Front(const Plan& planned, const Settings& settings, Metrics own)
      : plan(planned), metrics(std::move(own)), board(settings.threads), queries(plan, showcase, settings.http.token) {}

  const Plan& plan;
  Metrics metrics;
  Board board;
  Showcase showcase;
  Queries queries;
};

}  // namespace millrace::detail
