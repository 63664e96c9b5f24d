#pragma once

#include <cstdint>
#include <functional>
#include <tuple>
#include <type_traits>

#include <millrace/codec/events/opened_event.hpp>
#include <millrace/codec/faults.hpp>
#include <millrace/codec/reflect/fully_declared.hpp>
#include <millrace/codec/reflect/type.hpp>

namespace millrace {
namespace detail {

struct Unversioned {};

template <class Result, class Old>
Old argument_of(std::function<Result(Old)>);

template <std::int32_t Version, class F>
struct Upcaster {
  static constexpr std::int32_t version = Version;
  using From = std::remove_cvref_t<decltype(argument_of(std::function(std::declval<F>())))>;
  using To = std::invoke_result_t<const F&, From>;
  F function;
};

}  // namespace detail

/// Makes a step for `upcasters`. `function` converts an event's data from this `Version` to the next one. Its parameter
/// must have a named type, not `auto`.
template <std::int32_t Version, class F>
[[nodiscard]] constexpr detail::Upcaster<Version, F> from_version(F function) {
  return {function};
}

/// A topic keeps old versions of an event after the program has moved on. Specialize this with the steps that convert
/// older versions of the data into a `T`, oldest first. With an empty tuple, `T` is version 1. Without a
/// specialization, the version of an event is ignored.
///
///     template <>
///     inline constexpr auto mr::upcasters<Deposit> =
///         std::tuple{mr::from_version<1>(to_v2), mr::from_version<2>(to_v3)};
template <class T>
inline constexpr auto upcasters = detail::Unversioned();

namespace detail {

template <class T>
using Upcasters = std::remove_const_t<decltype(upcasters<T>)>;

template <class T>
concept Versioned = !std::is_same_v<Upcasters<T>, Unversioned>;

/// Returns the version that the step at index `Step` takes. For the index after the last step, returns the version of
/// `T` itself.
template <Versioned T, std::size_t Step = std::tuple_size_v<Upcasters<T>>>
consteval std::int32_t version_at() {
  if constexpr (Step < std::tuple_size_v<Upcasters<T>>) {
    return std::tuple_element_t<Step, Upcasters<T>>::version;
  } else if constexpr (Step > 0) {
    return version_at<T, Step - 1>() + 1;
  } else {
    return 1;
  }
}

/// Reads the event's data in its own version, and applies the steps before `Step` to it.
template <Versioned T, std::size_t Step = std::tuple_size_v<Upcasters<T>>, class Data>
void read_upcast(const OpenedEvent& opened, Data& into) {
  if (opened.version == version_at<T, Step>()) return opened.read_data(type_of<Data>(), &into);
  if constexpr (Step > 0) {
    using Last = std::tuple_element_t<Step - 1, Upcasters<T>>;
    constexpr bool joins = Last::version + 1 == version_at<T, Step>() && std::is_same_v<typename Last::To, Data>;
    static_assert(
        joins,
        "the upcasters have a gap: each must be from the version after the one before it, and return what the "
        "next one takes; the last must return the type that they are for");
    if constexpr (joins) {
      require_fully_declared<typename Last::From>();
      typename Last::From old{};
      read_upcast<T, Step - 1>(opened, old);
      run_decoder([&] { into = std::get<Step - 1>(upcasters<T>).function(std::move(old)); });
    }
  }
}

}  // namespace detail
}  // namespace millrace
