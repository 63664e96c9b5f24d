#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <millrace/codec/reflect/type.hpp>
#include <millrace/engine/operators/async/attempt.hpp>

namespace millrace {
namespace detail {

/// A type-erased `ReadModel`.
class Destination {
 public:
  struct Change {
    const void* key;
    const void* value;
    std::int64_t version;
    /// The change's event time and the application's id, which a destination that can list its rows must keep.
    Time time = time_before_all;
    std::string_view application;
  };

  /// A row as the other system holds it.
  struct ListedRow {
    /// The other system's form of the key, as text.
    std::string id;
    /// JSON. Two rows are equal if these texts are.
    std::string content;
    std::int64_t version = 0;
    /// These are unknown for a row that an earlier release wrote.
    Time time = time_before_all;
    std::string application;
  };

  virtual ~Destination() = default;
  /// Called before a row is committed. Throws `Error` if the key could never be written. `stored_size` is the size of
  /// the key in a store. Safe from any thread.
  virtual void check(const void* /*key*/, std::size_t /*stored_size*/) const {}
  /// The same for a value.
  virtual void check_value(const void* /*value*/) const {}
  virtual void write(std::span<const Change> changes) = 0;
  [[nodiscard]] virtual bool is_empty() = 0;

  // With the following functions, `reprocess` can correct the rows, and a worker can delete orphans after a reset.

  [[nodiscard]] virtual bool can_list() const { return false; }
  /// Returns some of the rows that have versions and are not deleted. `cursor` is empty for the first call, and is
  /// empty again after the last. A row may be listed more than once.
  [[nodiscard]] virtual std::vector<ListedRow> list(std::string& /*cursor*/) { return {}; }
  /// Returns the id and the content that each row would be listed with. It changes nothing.
  [[nodiscard]] virtual std::vector<ListedRow> preview(std::span<const Change> /*changes*/) { return {}; }
  /// Deletes the rows with these ids, as `write` would with these versions.
  virtual void erase(std::span<const ListedRow> /*rows*/) {}
};

}  // namespace detail

/// A ready-made read model to pass to `into`, which throws `SetupError` if the read model cannot hold the table's
/// types. The read model does not connect until it is first used.
using AnyReadModel =
    std::function<std::shared_ptr<detail::Destination>(const detail::Type& key, const detail::Type& value)>;

}  // namespace millrace
