#pragma once

#include <millrace/sql/operators/row_state.hpp>

namespace millrace::detail::sql {

/// A row's place, as bytes that sort in the order of the ranking, and the packed row.
using RankedRow = std::pair<std::string, std::string>;
/// The first rows of a group, in order.
using RankedRows = std::vector<RankedRow>;

struct Ranking {
  /// Sets `place` for a row that is only ever added. Returns false if it would not be among the leaders.
  bool find_place(const RankedRows& leaders, const Record& record, std::string& place) const;
  void insert(RankedRows& leaders, RankedRow row) const;

  std::vector<SortKey> order;
  std::size_t limit = 1;
  /// Of two rows that tie, the one with the later origin comes first. By default the earlier one does.
  bool prefers_later = false;
};

struct TopRows {
  Ranking ranking;
  bool takes_removals = false;
  /// Whether a row's number is used. If so, a row changes whenever its number does.
  bool is_numbered = false;
};

/// Keeps the first rows of each key. The input is changes. So is the output, whose rows also have their numbers.
Edge add_top_rows(Graph& graph, const KeyedRows& input, const StateOptions& options, const TopRows& top);

}  // namespace millrace::detail::sql
