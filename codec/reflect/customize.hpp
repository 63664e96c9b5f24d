#pragma once

#include <array>
#include <concepts>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>

/// The templates with which a program customizes how its types are encoded, beyond their Hana declarations. Specialize
/// them at global scope, after the type and before its first use in a topology or a codec.
namespace millrace {

namespace detail {

template <class Struct, class Member>
struct FieldRule {
  Member Struct::* member;
  std::string_view name;
  bool is_defaulted = false;
  std::string_view alias;
  int precision = 0;
  int scale = 0;
};

}  // namespace detail

/// A rule for `field_rules`: the member is called `name` in JSON and CSV. Stored state still uses the member's C++
/// name.
template <class Struct, class Member>
[[nodiscard]] constexpr detail::FieldRule<Struct, Member> renamed(Member Struct::* member, std::string_view name) {
  return {.member = member, .name = name};
}

/// A rule for `field_rules`: if the field is missing or null, the member takes the value that it has in `Struct{}`.
template <class Struct, class Member>
[[nodiscard]] constexpr detail::FieldRule<Struct, Member> defaulted(Member Struct::* member) {
  return {.member = member, .is_defaulted = true};
}

/// A rule for `field_rules`: the member used to be called `alias`. Stored state and Avro records that have the old name
/// can still be read.
template <class Struct, class Member>
[[nodiscard]] constexpr detail::FieldRule<Struct, Member> aliased(Member Struct::* member, std::string_view alias) {
  return {.member = member, .alias = alias};
}

/// A rule for `field_rules`: in Avro and PostgreSQL, this integer member is a decimal with `precision` digits, of which
/// the last `scale` follow the point. The member holds the digits without the point, so 12.50 is 1250.
template <class Struct, class Member>
[[nodiscard]] constexpr detail::FieldRule<Struct, Member> decimal(Member Struct::* member, int precision, int scale) {
  return {.member = member, .precision = precision, .scale = scale};
}

/// Specialize this to give rules to the members of a struct: `renamed`, `defaulted`, `aliased` or `decimal`. A member
/// may have several rules.
///
///     template <>
///     inline constexpr auto mr::field_rules<Order> =
///         std::tuple{mr::renamed(&Order::total, "totalCents"), mr::defaulted(&Order::items)};
template <class T>
inline constexpr auto field_rules = std::tuple{};

/// Specialize this to read and write an enum by name, and not as an integer. Give an array of (value, name) pairs, or
/// an array of the names of the values 0, 1, 2, and so on.
///
///     template <>
///     inline constexpr auto mr::enum_names<Side> = std::array{"buy", "sell"};
template <class E>
inline constexpr auto enum_names = std::array<std::pair<E, std::string_view>, 0>{};

namespace detail {

/// Returns the name of a type without its namespaces and template arguments: `Order` for `shop::Order<int>`.
template <class T>
constexpr std::string_view unqualified_name() {
  std::string_view name = __PRETTY_FUNCTION__;
  name.remove_prefix(name.find("T = ") + 4);
  name = name.substr(0, name.find_first_of(";]"));
  if (name.ends_with('>')) name = name.substr(0, name.find('<'));
  return name.substr(name.rfind(':') + 1);
}

}  // namespace detail

/// The value of the `"type"` field in JSON when a variant holds this struct. The default is the struct's unqualified
/// name. Specialize this to choose another.
template <class T>
inline constexpr std::string_view type_tag = detail::unqualified_name<T>();

/// Specialize this to give a type your own encoding. It is used for keys, values, fields and stored state.
///
///     template <>
///     struct mr::CodecOf<Money> {
///       static std::string encode(const Money& money);
///       static Money decode(std::string_view bytes);  // any std::exception makes the record a bad one
///     };
template <class T>
struct CodecOf {};

namespace detail {

template <class T>
concept HasOwnCodec = requires(const T& value, std::string_view bytes) {
  { CodecOf<T>::encode(value) } -> std::convertible_to<std::string_view>;
  { CodecOf<T>::decode(bytes) } -> std::convertible_to<T>;
};

}  // namespace detail
}  // namespace millrace
