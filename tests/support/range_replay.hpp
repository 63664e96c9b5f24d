#pragma once

#include "support/harness.hpp"

/// Plans a topology as `replay --from --to` does.
inline mr::detail::Plan ranged(const mr::Topology& topology, mr::Time from, mr::Time to) {
  return {topology.graph(), {.app_id = "app", .from = from, .to = to}};
}

/// Replays the topics of the harness to their ends under that plan. The results go to the same log.
inline mr::detail::Counters replay(Harness& harness, const mr::detail::Plan& plan) {
  const mr::TextRules rules;
  const mr::detail::Environment environment{plan,          harness.log, nullptr,         harness.backends,
                                            harness.clock, rules,       harness.settings};
  harness.log.bounded = true;
  mr::detail::Worker worker(environment);
  while (worker.step() != mr::detail::Worker::Status::finished) harness.clock.time += mr::Duration(10);
  return worker.counters();
}
