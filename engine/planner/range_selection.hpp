#pragma once

#include <millrace/engine/graph/graph.hpp>

namespace millrace::detail {

/// A record's time may be this far past its Kafka timestamp, and a late record may come this long after its window has
/// closed, and a replay of a range still has it.
inline constexpr Duration range_margin = std::chrono::hours(1);

/// The graph with filters that let its sinks have only what lies wholly between `from` and `to`, and with each source's
/// `needed` set to what that takes.
///
/// Results are chosen at the sinks, not in the windows: one that starts before `from` may feed a later window that lies
/// within the range. A window store only drops the windows of which it has not been given every record.
[[nodiscard]] Graph select_range(const Graph& graph, Time from, Time to);

}  // namespace millrace::detail
