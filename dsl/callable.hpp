#pragma once

#include <functional>
#include <optional>
#include <type_traits>

#include <millrace/dsl/narrowing.hpp>
#include <millrace/engine/graph/operator.hpp>

namespace millrace::detail {

template <class F, class K, class V>
concept TakesRecord = std::is_invocable_v<const F&, const V&> || std::is_invocable_v<const F&, const K&, const V&> ||
                      std::is_invocable_v<const F&, const K&, const V&, const RecordInfo&>;

/// Calls a user's function with `(value)`, `(key, value)` or `(key, value, info)`, whichever it takes.
template <class K, class V, class F>
decltype(auto) call(const F& function, const Record& record) {
  if constexpr (std::is_invocable_v<const F&, const V&>) {
    refuse_narrowing<F, const V>();
    return std::invoke(function, record.value_as<V>());
  } else if constexpr (std::is_invocable_v<const F&, const K&, const V&>) {
    refuse_narrowing<F, const K, const V>();
    return std::invoke(function, record.key_as<K>(), record.value_as<V>());
  } else if constexpr (TakesRecord<F, K, V>) {
    refuse_narrowing<F, const K, const V, const RecordInfo>();
    return std::invoke(function, record.key_as<K>(), record.value_as<V>(), record.info);
  } else {
    static_assert(TakesRecord<F, K, V>,
                  "this function must take (value), (key, value) or (key, value, const RecordInfo&) of the stream's "
                  "types, by const reference or by value, and must not be mutable");
    return 0;
  }
}

/// The type in which a stream holds a function's result. A view of text becomes a `std::string`.
template <class T>
using Owned = std::conditional_t<std::is_same_v<std::decay_t<T>, std::string_view> ||
                                     std::is_same_v<std::decay_t<T>, const char*>,
                                 std::string, std::decay_t<T>>;

template <class F, class K, class V>
using ResultOf = Owned<decltype(call<K, V>(std::declval<const F&>(), std::declval<const Record&>()))>;

/// Fails to compile unless `F` returns a boolean. A `std::optional<bool>` is refused, because one that holds `false`
/// would convert to true.
template <class F, class K, class V>
constexpr void require_predicate() {
  using Result = ResultOf<F, K, V>;
  static_assert(std::is_constructible_v<bool, Result> && !std::is_same_v<Result, std::optional<bool>>,
                "the function of a filter or a branch must return a bool; of an optional one, take value_or(false)");
}

/// Like `call`, but returns a `ResultOf` or a reference to one.
template <class K, class V, class F>
decltype(auto) call_owned(const F& function, const Record& record) {
  if constexpr (std::is_same_v<std::decay_t<decltype(call<K, V>(function, record))>, ResultOf<F, K, V>>) {
    return call<K, V>(function, record);
  } else {
    return ResultOf<F, K, V>(call<K, V>(function, record));
  }
}

/// Calls a join's function with `(left, right)` or `(key, left, right)`, whichever it takes.
template <class K, class L, class R, class F>
decltype(auto) call_pair(const F& function, const K& key, const L& left, const R& right) {
  if constexpr (std::is_invocable_v<const F&, const L&, const R&>) {
    refuse_narrowing<F, const L, const R>();
    return std::invoke(function, left, right);
  } else if constexpr (std::is_invocable_v<const F&, const K&, const L&, const R&>) {
    refuse_narrowing<F, const K, const L, const R>();
    return std::invoke(function, key, left, right);
  } else {
    static_assert(std::is_invocable_v<const F&, const L&, const R&>,
                  "a join's function must take (left, right) or (key, left, right); a side that may be missing is a "
                  "std::optional");
    return 0;
  }
}

}  // namespace millrace::detail
