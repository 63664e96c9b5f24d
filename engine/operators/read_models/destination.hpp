#pragma once

#include <functional>
#include <memory>
#include <span>

#include <millrace/codec/reflect/type.hpp>
#include <millrace/engine/operators/async/attempt.hpp>

namespace millrace {
namespace detail {

/// A `ReadModel` whose types are descriptors.
class Destination {
 public:
  struct Change {
    const void* key;
    const void* value;
    std::int64_t version;
  };

  virtual ~Destination() = default;
  /// Throws `Error` for a key that it could never write, before that is committed. `stored_size` is the size of the key
  /// in a store. Safe from any thread.
  virtual void check(const void* /*key*/, std::size_t /*stored_size*/) const {}
  /// The same for a value.
  virtual void check_value(const void* /*value*/) const {}
  virtual void write(std::span<const Change> changes) = 0;
  [[nodiscard]] virtual bool is_empty() = 0;
};

}  // namespace detail

/// A ready-made read model, for `into`, which throws `SetupError` for types that it cannot hold. It connects to nothing
/// until it is written to.
using AnyReadModel =
    std::function<std::shared_ptr<detail::Destination>(const detail::Type& key, const detail::Type& value)>;

}  // namespace millrace
