#pragma once

#include <millrace/engine/operators/windows/window.hpp>
#include <millrace/sql/aggregates/accumulators.hpp>
#include <millrace/sql/operators/ranking.hpp>

/// The windows of SQL, on the engine's window operators. A window's time is its last millisecond.
namespace millrace::detail::sql {

/// Sends each row once for each window that holds its record's time, followed by the window's start, end and time. The
/// record then has that time. With `skips_closed`, the windows that the record's watermark has closed are left out.
Edge add_window_assigner(Graph& graph, const KeyedRows& input, const Window& window, bool skips_closed);

/// Gives each record the time in one of its cells, which is never null. That time may be up to `lag` before the one
/// that the record has now, or up to `lead` after it.
Edge add_retiming(Graph& graph, Edge input, std::size_t cell, Duration lag, Duration lead);

/// Each result has the keys, the window's start, end and time, a boolean, and then a cell for each call.
Edge add_window_aggregate(Graph& graph, const KeyedRows& input, const std::string& name, const Window& window,
                          std::shared_ptr<const Accumulators> accumulators);
inline constexpr std::size_t cells_of_window = 4;

/// Ranks the rows that have the same key and the same time. Each result has the row's cells and then its number.
Edge add_window_ranking(Graph& graph, const KeyedRows& input, const std::string& name, const Ranking& ranking);

/// The windows in which each record's time is a window of its own.
[[nodiscard]] inline Window window_of_each_time() { return tumbling(Duration(1)); }

}  // namespace millrace::detail::sql
