#pragma once

#include <optional>
#include <string>
#include <type_traits>

#include <millrace/codec/binary/ordered.hpp>
#include <millrace/dsl/callable.hpp>
#include <millrace/dsl/source.hpp>
#include <millrace/engine/operators/joins/join.hpp>

namespace millrace {

/// The time bounds of a join of two streams. Two records join if their times satisfy
/// `left - before <= right <= left + after`. In an inner join a bound may be `unlimited`, but the state then grows
/// forever.
struct Within {
  Duration before{};
  Duration after{};
};

/// Returns the bounds for records that are at most `span` apart, in either direction.
[[nodiscard]] constexpr Within within(Duration span) { return {span, span}; }

namespace detail {

/// Returns one side of a join in the form that the user's function takes: an optional if the side may be missing.
template <class T, bool MayBeMissing>
decltype(auto) side_of(const void* value) {
  if constexpr (MayBeMissing) {
    return value != nullptr ? std::optional<T>(as<T>(value)) : std::optional<T>();
  } else {
    return as<T>(value);
  }
}

/// Builds the engine's untyped `Join` from the user's functions. This is the only part of a join that depends on its
/// types.
template <JoinKind Kind, class K, class L, class RightKey, class R, class F>
struct TypedJoin {
  static decltype(auto) call(const F& combine, const void* key, const void* left, const void* right) {
    const auto& left_side = side_of<L, Kind == JoinKind::outer>(left);
    const auto& right_side = side_of<R, Kind != JoinKind::inner>(right);
    using Made = Owned<decltype(call_pair(combine, as<K>(key), left_side, right_side))>;
    static_assert(!std::is_void_v<Made>, "a join's function must return the result");
    return Made(call_pair(combine, as<K>(key), left_side, right_side));
  }

  using Result = decltype(call(std::declval<const F&>(), nullptr, nullptr, nullptr));

  static Join by_key(const std::string& name, F combine) {
    static_assert(
        std::is_same_v<K, RightKey>,
        "both sides of a join need the same key type; rekey() one, or name the type: table<Value, Key>(topic)");
    return make(name, combine, {});
  }

  /// `key_of` returns the right side's key for a left record, or a `std::optional` of that key.
  template <class KeyOf>
  static Join by_reference(const std::string& name, KeyOf key_of, F combine) {
    using Key = ResultOf<KeyOf, K, L>;
    static_assert(std::is_same_v<Key, RightKey> || std::is_same_v<Key, std::optional<RightKey>>,
                  "this join's first function must return the key type of the right table, or a std::optional of it");
    return make(name, combine, [key_of](const Record& record, std::string& out) {
      const Key& key = call_owned<K, L>(key_of, record);
      if constexpr (std::is_same_v<Key, std::optional<RightKey>>) {
        if (key) append_key(*key, out);
        return key.has_value();
      } else {
        append_key(key, out);
        return true;
      }
    });
  }

 private:
  static Join make(const std::string& name, F combine, Join::Refer refer) {
    const auto send = [combine](const Outlet& outlet, const RecordInfo& info, const void* key, const void* left,
                                const void* right) {
      const Result result = call(combine, key, left, right);
      outlet.send({info, key, &result});
    };
    return {name,
            Kind,
            object_type<K>(),
            object_type<L>(),
            object_type<RightKey>(),
            object_type<R>(),
            send,
            std::move(refer)};
  }
};

}  // namespace detail
}  // namespace millrace
