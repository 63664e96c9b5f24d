#pragma once

#include <memory>
#include <string>
#include <type_traits>
#include <variant>

#include <millrace/codec/codec.hpp>
#include <millrace/codec/ordered.hpp>
#include <millrace/dsl/records.hpp>
#include <millrace/engine/windows/aggregator.hpp>

namespace millrace::detail {

/// In place of a merge function.
struct NoMerge {};

/// The few lines of a windowed aggregate that depend on its types. `Add` takes an accumulator and a `Record`, `Merge`
/// two accumulators, and `Finish` makes the result of one.
template <class K, class A, class Add, class Merge, class Finish>
class TypedAggregator final : public Aggregator {
  static_assert(alignof(A) <= alignment, "millrace cannot store an over-aligned type; drop its alignas");

 public:
  using Result = std::decay_t<std::invoke_result_t<const Finish&, const A&>>;
  static constexpr bool merges = !std::is_same_v<Merge, NoMerge>;

  TypedAggregator(const std::string& kind, bool combines, A initial, Add add, Merge merge, Finish finish)
      : Aggregator(type_of<A>(), sizeof(A),
                   {kind, &type_of<K>(), &stored_type(kind), merges, combines, &object_type<K>()}),
        initial_(std::move(initial)),
        add_(std::move(add)),
        merge_(std::move(merge)),
        finish_(std::move(finish)) {}

  void construct(void* storage) const override { std::construct_at(static_cast<A*>(storage), initial_); }
  void destroy(void* object) const noexcept override { std::destroy_at(static_cast<A*>(object)); }
  void append_key_of(const Record& record, std::string& out) const override { append_key(record.key_as<K>(), out); }
  void add(void* accumulator, const Record& record) const override { add_(*static_cast<A*>(accumulator), record); }

  void merge([[maybe_unused]] void* accumulator, [[maybe_unused]] const void* other) const override {
    if constexpr (merges) merge_(*static_cast<A*>(accumulator), *static_cast<const A*>(other));
  }

  void send(const Outlet& outlet, const RecordInfo& info, std::string_view key, WindowBounds bounds, bool final,
            const void* accumulator) const override {
    WindowResult<K, Result> result{K(), bounds.start, bounds.end, final,
                                   accumulator != nullptr ? finish_(*static_cast<const A*>(accumulator)) : Result()};
    read_ordered(type_of<K>(), key, &result.key);
    outlet.send({info, &result.key, &result});
  }

  [[nodiscard]] std::string show_key(std::string_view bytes) const override {
    K key{};
    read_ordered(type_of<K>(), bytes, &key);
    std::string shown;
    json<K>().write(key, Form::json, shown);
    return shown;
  }

 private:
  static const Type& stored_type(const std::string& kind) {
    if constexpr (Described<Result>) {
      if (kind != "aggregate") return type_of<Result>();
    }
    return type_of<A>();
  }

  A initial_;
  Add add_;
  Merge merge_;
  Finish finish_;
};

}  // namespace millrace::detail
