#pragma once

#include <array>
#include <chrono>
#include <optional>
#include <string>
#include <tuple>
#include <type_traits>
#include <utility>
#include <variant>

#include <boost/hana/adapt_struct.hpp>
#include <boost/hana/define_struct.hpp>

#include <millrace/codec/json/json_value.hpp>
#include <millrace/codec/reflect/bytes.hpp>
#include <millrace/codec/reflect/customize.hpp>
#include <millrace/codec/reflect/descriptor.hpp>

/// Decides at compile time which types have a codec, and which `Kind` each one is.
namespace millrace {
namespace detail {

template <class T, template <class...> class Template>
inline constexpr bool instance_of = false;
template <template <class...> class Template, class... Args>
inline constexpr bool instance_of<Template<Args...>, Template> = true;

template <class T>
inline constexpr bool is_std_array = false;
template <class T, std::size_t N>
inline constexpr bool is_std_array<std::array<T, N>> = true;

template <class T>
concept SystemTime = std::same_as<T, std::chrono::sys_time<typename T::duration>> && std::integral<typename T::rep>;

template <class T>
concept MapLike = requires(T map, T::key_type key, T::mapped_type value) { map.insert_or_assign(key, value); };

template <class T>
concept SetLike = std::same_as<typename T::key_type, typename T::value_type> && requires(T set) { set.clear(); };

template <class T>
concept ListLike = requires(T list) {
  list.emplace_back();
  list.resize(0);
  list[0];
};

template <class T>
consteval std::optional<Kind> kind_of() {
  if (!std::is_default_constructible_v<T> || !std::is_copy_assignable_v<T>) return std::nullopt;
  if (HasOwnCodec<T>) return Kind::custom;
  if (std::same_as<T, bool>) return Kind::boolean;
  if (std::same_as<T, Int128> || (std::integral<T> && !std::same_as<T, __uint128_t>)) return Kind::integer;
  if (std::same_as<T, float> || std::same_as<T, double>) return Kind::real;
  if (std::same_as<T, std::string>) return Kind::string;
  if (std::same_as<T, Bytes>) return Kind::bytes;
  if (std::same_as<T, Json>) return Kind::json;
  if (std::same_as<T, std::monostate>) return Kind::nothing;
  if (std::is_enum_v<T>) return Kind::enumeration;
  if (boost::hana::Struct<T>::value) return Kind::record;
  if (SystemTime<T>) return Kind::time;
  if (instance_of<T, std::chrono::duration>) return Kind::duration;
  if (instance_of<T, std::optional>) return Kind::optional;
  if (instance_of<T, std::variant>) return Kind::variant;
  if (instance_of<T, std::pair> || instance_of<T, std::tuple> || is_std_array<T>) return Kind::tuple;
  if (MapLike<T>) return Kind::map;
  if (SetLike<T>) return Kind::set;
  if (ListLike<T>) return Kind::list;
  return std::nullopt;
}

/// Hana's tuple of (name, accessor) pairs.
template <class T>
using Accessors = decltype(boost::hana::accessors<T>());

template <class... Ts>
struct TypeList {};

template <class T, class... Names, class... Gets>
TypeList<std::remove_cvref_t<std::invoke_result_t<Gets, T&>>...> member_types(
    boost::hana::tuple<boost::hana::pair<Names, Gets>...>*);

template <template <class...> class Template, class... Args>
TypeList<Args...> argument_types(Template<Args...>*);

/// Returns the list of types that a `T` directly contains.
template <class T>
consteval auto parts_of() {
  constexpr Kind kind = *kind_of<T>();
  if constexpr (kind == Kind::record) {
    return decltype(member_types<T>(static_cast<Accessors<T>*>(nullptr))){};
  } else if constexpr (kind == Kind::map) {
    return TypeList<typename T::key_type, typename T::mapped_type>{};
  } else if constexpr (kind == Kind::optional || kind == Kind::list || kind == Kind::set || is_std_array<T>) {
    return TypeList<typename T::value_type>{};
  } else if constexpr (kind == Kind::tuple || kind == Kind::variant) {
    return decltype(argument_types(static_cast<T*>(nullptr))){};
  } else if constexpr (kind == Kind::duration) {
    return TypeList<typename T::rep>{};
  } else {
    return TypeList<>{};
  }
}

template <class... Parts, class... Rest>
TypeList<Parts..., Rest...> joined(TypeList<Parts...>, TypeList<Rest...>);

/// Searches the types in the first list, and all types within them, for one that passes `Test`. The result is `void` if
/// there is none. The second list holds the types that have been searched already.
template <template <class> class Test, class... Seen>
consteval auto find_type(TypeList<>, TypeList<Seen...>) {
  return std::type_identity<void>{};
}

template <template <class> class Test, class T, class... Rest, class... Seen>
consteval auto find_type(TypeList<T, Rest...>, TypeList<Seen...> seen) {
  if constexpr ((std::is_same_v<T, Seen> || ...)) {
    return find_type<Test>(TypeList<Rest...>{}, seen);
  } else if constexpr (Test<T>::value) {
    return std::type_identity<T>{};
  } else {
    return find_type<Test>(decltype(joined(parts_of<T>(), TypeList<Rest...>{})){}, TypeList<T, Seen...>{});
  }
}

template <class T>
struct LacksCodec : std::bool_constant<!kind_of<T>().has_value()> {};

/// The first type within `T` that has no codec, or `void` if there is none.
template <class T>
using Undescribed = decltype(find_type<LacksCodec>(TypeList<T>{}, TypeList<>{}))::type;

}  // namespace detail

/// True if `T` and every type within it have a codec, so that a `T` can be read, written and stored.
template <class T>
concept Described = std::is_object_v<T> && std::is_void_v<detail::Undescribed<std::remove_cv_t<T>>>;

}  // namespace millrace
