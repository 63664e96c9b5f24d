#pragma once

#include <chrono>
#include <limits>
#include <optional>
#include <tuple>
#include <type_traits>
#include <utility>

#include <millrace/codec/reflect/described.hpp>

// C++ lets a function that takes an `int` be called with a `double`, and silently drops the fraction. The templates
// here detect such calls, so that the DSL can refuse them at compile time.
namespace millrace::detail {

template <class T>
concept BuiltInNumber = std::is_arithmetic_v<T> || std::is_same_v<T, Int128>;

/// True if converting a `From` to a `To` can change a number within it.
template <class From, class To>
inline constexpr bool narrows = false;

template <BuiltInNumber From, BuiltInNumber To>
inline constexpr bool narrows<From, To> =
    std::numeric_limits<From>::digits > std::numeric_limits<To>::digits ||
    (std::numeric_limits<From>::is_signed && !std::numeric_limits<To>::is_signed) ||
    (std::is_floating_point_v<From> && !std::is_floating_point_v<To>);

template <class From, class To>
inline constexpr bool narrows<From, std::optional<To>> = narrows<From, To>;

template <class From, class To>
inline constexpr bool narrows<std::optional<From>, std::optional<To>> = narrows<From, To>;

template <template <class...> class FromTuple, class... Froms, template <class...> class ToTuple, class... Tos>
  requires(sizeof...(Froms) == sizeof...(Tos) &&
           (instance_of<FromTuple<Froms...>, std::pair> || instance_of<FromTuple<Froms...>, std::tuple>) &&
           (instance_of<ToTuple<Tos...>, std::pair> || instance_of<ToTuple<Tos...>, std::tuple>))
inline constexpr bool narrows<FromTuple<Froms...>, ToTuple<Tos...>> =
    (narrows<std::remove_cvref_t<Froms>, std::remove_cvref_t<Tos>> || ...);

// A duration of doubles is the usual way to get fractional seconds, so converting to one is allowed.
template <class From, class FromTick, class To, class ToTick>
inline constexpr bool narrows<std::chrono::duration<From, FromTick>, std::chrono::duration<To, ToTick>> =
    narrows<From, To> && !std::is_same_v<To, double>;

template <class From, class To>
concept Narrows = narrows<std::remove_cvref_t<From>, std::remove_cvref_t<To>>;

/// The types that can be narrowed. Testing for them first saves compile time on all other types.
template <class T>
concept MayNarrow = BuiltInNumber<T> || instance_of<T, std::optional> || instance_of<T, std::pair> ||
                    instance_of<T, std::tuple> || instance_of<T, std::chrono::duration>;

/// Stands in for a `From` in a trial call. With `Narrowing`, it converts only to types that narrow a `From`. Without,
/// it converts only to types that do not.
template <class From, bool Narrowing>
struct Probe {
  template <class To>
    requires(std::is_convertible_v<const From&, To> && Narrows<From, To> == Narrowing)
  operator To() const {
    __builtin_unreachable();  // It is never called, but Clang wants a body if `From` has internal linkage.
  }
};

/// True if `Call` narrows an argument of type `From`. `Call::takes<P>` must say whether the call compiles with a `P` in
/// place of that argument.
template <class Call, class From>
concept NarrowedBy =
    MayNarrow<std::remove_cvref_t<From>> && Call::template takes<Probe<std::remove_cvref_t<From>, true>> &&
    !Call::template takes<Probe<std::remove_cvref_t<From>, false>>;

/// Describes a call with one argument replaced by a probe. The braces keep an `auto` parameter from accepting the
/// probe, because the function's body would not compile with it.
template <class F, class Before, class After>
struct CallWith;

template <class F, class... Before, class... After>
struct CallWith<F, TypeList<Before...>, TypeList<After...>> {
  template <class P>
  static constexpr bool takes = requires(const F& function, Before&... before, P probe, After&... after) {
    function(before..., {probe}, after...);
  };
};

template <class F, class Object, class... Before, class... After>
  requires std::is_member_function_pointer_v<F>
struct CallWith<F, TypeList<Object, Before...>, TypeList<After...>> {
  template <class P>
  static constexpr bool takes = requires(F function, Object& object, Before&... before, P probe, After&... after) {
    (object.*function)(before..., {probe}, after...);
  };
};

template <class F, class Before, class Rest>
inline constexpr bool narrows_argument = false;

template <class F, class... Before, class Next, class... After>
inline constexpr bool narrows_argument<F, TypeList<Before...>, TypeList<Next, After...>> =
    NarrowedBy<CallWith<F, TypeList<Before...>, TypeList<After...>>, Next> ||
    narrows_argument<F, TypeList<Before..., Next>, TypeList<After...>>;

template <bool Narrowed, class... Culprits>
constexpr void refuse_narrowed_parameter() {
  static_assert(!Narrowed,
                "a parameter of this function cannot hold every value that it is given, as an int cannot hold a "
                "double's; give it the stream's own type or auto, and cast in the body if you mean to");
}

/// Fails to compile if a parameter of `F` narrows its argument. Each argument is passed as an lvalue.
template <class F, class... Arguments>
constexpr void refuse_narrowing() {
  refuse_narrowed_parameter<narrows_argument<F, TypeList<>, TypeList<Arguments...>>, F, Arguments...>();
}

/// Fails to compile if storing a function's `Result` in a `Kept` would narrow it.
template <class Result, class Kept>
constexpr void refuse_narrowed_result() {
  static_assert(!Narrows<Result, Kept>,
                "this function's result is kept in a type that cannot hold every such value, as an int cannot hold a "
                "double's; use a wider type there, or cast the result if you mean to");
}

}  // namespace millrace::detail
