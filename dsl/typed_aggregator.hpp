#pragma once

#include <memory>
#include <string>
#include <type_traits>
#include <variant>

#include <millrace/codec/binary/ordered.hpp>
#include <millrace/codec/codec.hpp>
#include <millrace/dsl/aggregate_function.hpp>
#include <millrace/dsl/records.hpp>
#include <millrace/engine/operators/windows/aggregator.hpp>

namespace millrace::detail {

/// Implements the engine's untyped `Aggregator` with an `AggregateFunction`. This is the only part of a windowed
/// aggregate that depends on its types.
template <class K, class Function>
class TypedAggregator final : public Aggregator {
  using A = typename Function::Accumulator;
  using Result = typename Function::Result;
  static_assert(alignof(A) <= alignment, "millrace cannot store an over-aligned type; drop its alignas");

 public:
  TypedAggregator(Function function, bool combines)
      : Aggregator(type_of<A>(), sizeof(A),
                   {function.kind, &type_of<K>(), &stored_type<A, Result>(function.kind), Function::merges, combines,
                    &object_type<K>(), type_if_described<WindowResult<K, Result>>(), function.collections}),
        function_(std::move(function)) {}

  void construct(void* storage) const override { std::construct_at(static_cast<A*>(storage), function_.initial); }
  void destroy(void* object) const noexcept override { std::destroy_at(static_cast<A*>(object)); }
  [[nodiscard]] const void* initial() const override { return &function_.initial; }
  void append_key_of(const Record& record, std::string& out) const override { append_key(record.key_as<K>(), out); }
  void add(void* accumulator, const Record& record) const override {
    function_.add(*static_cast<A*>(accumulator), record);
  }

  void merge([[maybe_unused]] void* accumulator, [[maybe_unused]] const void* other) const override {
    if constexpr (Function::merges) function_.merge(*static_cast<A*>(accumulator), *static_cast<const A*>(other));
  }

  void send(const Outlet& outlet, const RecordInfo& info, std::string_view key, WindowBounds bounds, bool final,
            const void* accumulator) const override {
    WindowResult<K, Result> result{
        K(), bounds.start, bounds.end, final,
        accumulator != nullptr ? function_.finish(*static_cast<const A*>(accumulator)) : Result()};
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
  Function function_;
};

}  // namespace millrace::detail
