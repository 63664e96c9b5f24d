#pragma once

#include <string>
#include <string_view>

#include <millrace/engine/graph/operator.hpp>
#include <millrace/engine/operators/collections/collection.hpp>
#include <millrace/engine/operators/windows/window.hpp>
#include <millrace/state/object_type.hpp>

namespace millrace::detail {

/// Gives the untyped window operators what they need of an aggregate's key, value and accumulator types. As an
/// `ObjectType`, it describes the accumulators. All tasks share one aggregator.
class Aggregator : public ObjectType {
 public:
  struct Traits {
    /// `count`, `sum`, ...
    std::string kind;
    const Type* key = nullptr;
    /// The type that the store's signature names: the accumulator, or for a built-in aggregate its result.
    const Type* value = nullptr;
    bool merges = false;
    /// Records may be added in any order and grouping. So they can be combined before a repartition, and windows can
    /// share panes.
    bool combines = false;
    const ObjectType* key_objects = nullptr;
    /// The type of the values that `send` sends. Null if they have no codec.
    const Type* result = nullptr;
    Collections collections;
  };

  Aggregator(const Type& accumulator, std::size_t size, Traits traits)
      : ObjectType(accumulator, size), traits_(std::move(traits)) {}

  [[nodiscard]] const Traits& traits() const { return traits_; }

  /// Appends the record's key, as `append_key` writes it.
  virtual void append_key_of(const Record& record, std::string& out) const = 0;
  virtual void add(void* accumulator, const Record& record) const = 0;
  virtual void merge(void* accumulator, const void* other) const = 0;

  /// Sends a window's result. With a null accumulator, sends a retraction.
  virtual void send(const Outlet& outlet, const RecordInfo& info, std::string_view key, WindowBounds bounds, bool final,
                    const void* accumulator) const = 0;

  /// Returns the key as text, for messages.
  [[nodiscard]] virtual std::string show_key(std::string_view key) const = 0;

 private:
  Traits traits_;
};

}  // namespace millrace::detail
