#pragma once

#include <memory>
#include <string>
#include <string_view>

#include <millrace/engine/graph/graph.hpp>
#include <millrace/state/store.hpp>

namespace millrace::detail {

/// What a table's rows have been, by event time. Keys are the rows', as bytes.
class Versions {
 public:
  Versions(Store& store, const Type& rows) : store_(store), rows_(rows) {}

  /// Takes a key's next row, or with null its delete. It replaces the versions that are not dated before it.
  void keep(std::string_view key, Time time, const void* row);

  /// The last row that is not dated after `time`. Null if there was none.
  [[nodiscard]] const void* row_at(std::string_view key, Time time);

  /// Drops what only earlier times need.
  void forget_before(std::string_view key, Time time);

  /// The first entry from here on that starts with `key` is its version at that time.
  [[nodiscard]] static std::string place_of(std::string_view key, Time time);
  [[nodiscard]] static bool is_delete(const decltype(Entry::marks)& marks) { return marks[0] != 0; }

 private:
  Store& store_;
  const Type& rows_;
};

/// Has the rows of the node that `add_fold` made kept for queries, as they were at any time up to `retention` before
/// the watermark. Throws `SetupError`.
void retain_versions(Graph& graph, Edge fold, std::shared_ptr<const ObjectType> rows, Duration retention);

}  // namespace millrace::detail
