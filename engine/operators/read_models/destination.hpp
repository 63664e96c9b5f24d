#pragma once

#include <functional>
#include <memory>
#include <span>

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
  };

  virtual ~Destination() = default;
  /// Called before a row is committed. Throws `Error` if the key could never be written. `stored_size` is the size of
  /// the key in a store. Safe from any thread.
  virtual void check(const void* /*key*/, std::size_t /*stored_size*/) const {}
  /// The same for a value.
  virtual void check_value(const void* /*value*/) const {}
  virtual void write(std::span<const Change> changes) = 0;
  [[nodiscard]] virtual bool is_empty() = 0;
};

}  // namespace detail

/// A ready-made read model to pass to `into`, which throws `SetupError` if the read model cannot hold the table's
/// types. The read model does not connect until it is first used.
using AnyReadModel =
    std::function<std::shared_ptr<detail::Destination>(const detail::Type& key, const detail::Type& value)>;

}  // namespace millrace
