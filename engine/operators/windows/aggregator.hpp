#pragma once

#include <string>
#include <string_view>

#include <millrace/engine/graph/operator.hpp>
#include <millrace/state/object_type.hpp>

namespace millrace::detail {

struct WindowBounds {
  Time start;
  Time end;
};

/// All that a window needs to know of its key, value and accumulator types. Its objects are the accumulators. One is
/// shared by every task.
class Aggregator : public ObjectType {
 public:
  struct Traits {
    /// `count`, `sum`, ...
    std::string kind;
    const Type* key = nullptr;
    /// The type that stored state depends on: the accumulator, or for a built-in aggregate its result.
    const Type* value = nullptr;
    bool merges = false;
    /// Records may be added in any order and grouping, so they can be combined early and share slices.
    bool combines = false;
    const ObjectType* key_objects = nullptr;
    /// Of what `send` sends. Null if that has no codec.
    const Type* result = nullptr;
  };

  Aggregator(const Type& accumulator, std::size_t size, Traits traits)
      : ObjectType(accumulator, size), traits_(std::move(traits)) {}

  [[nodiscard]] const Traits& traits() const { return traits_; }

  /// Appends the record's key, as `append_key` writes it.
  virtual void append_key_of(const Record& record, std::string& out) const = 0;
  virtual void add(void* accumulator, const Record& record) const = 0;
  virtual void merge(void* accumulator, const void* other) const = 0;

  /// Sends a window's result, or with a null accumulator its retraction.
  virtual void send(const Outlet& outlet, const RecordInfo& info, std::string_view key, WindowBounds bounds, bool final,
                    const void* accumulator) const = 0;

  /// For messages.
  [[nodiscard]] virtual std::string show_key(std::string_view key) const = 0;

 private:
  Traits traits_;
};

}  // namespace millrace::detail
