#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include <millrace/engine/graph/graph.hpp>

namespace millrace::detail {

class Store;

/// The versions of a table's rows, by event time. Keys are the rows' keys as ordered bytes.
class Versions {
 public:
  Versions(Store& store, const Type& rows) : store_(store), rows_(rows) {}

  /// Stores a key's next row, or its delete if `row` is null. This replaces the key's versions at or after `time`.
  void keep(std::string_view key, Time time, const void* row);

  /// Returns the key's latest row at or before `time`. Returns null if there was none, or if it had been deleted.
  [[nodiscard]] const void* row_at(std::string_view key, Time time);

  /// Erases the key's versions that are needed only for times before `time`.
  void forget_before(std::string_view key, Time time);

  /// Returns where to start a scan for the key's version at `time`. That version is the first entry found that starts
  /// with `key`.
  [[nodiscard]] static std::string place_of(std::string_view key, Time time);
  [[nodiscard]] static bool is_delete(const std::array<std::int64_t, 2>& marks) { return marks[0] != 0; }

 private:
  Store& store_;
  const Type& rows_;
};

/// Keeps the versions of the rows of a node from `add_fold`, so that queries can ask for any time up to `retention`
/// before the watermark. Throws `SetupError`.
void retain_versions(Graph& graph, Edge fold, std::shared_ptr<const ObjectType> rows, Duration retention);

}  // namespace millrace::detail
