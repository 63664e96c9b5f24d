#pragma once

#include <array>
#include <concepts>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>

/// What a program can say about its types beyond their Hana declarations. Specialize these at global scope, after the
/// type and before its first use in a topology or a codec.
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

/// The member goes by `name` in JSON and CSV. Stored state keeps to the member's own name.
template <class Struct, class Member>
[[nodiscard]] constexpr detail::FieldRule<Struct, Member> renamed(Member Struct::* member, std::string_view name) {
  return {.member = member, .name = name};
}

/// When the field is missing or null, the member takes the value that it has in `Struct{}`.
template <class Struct, class Member>
[[nodiscard]] constexpr detail::FieldRule<Struct, Member> defaulted(Member Struct::* member) {
  return {.member = member, .is_defaulted = true};
}

/// In stored state and in Avro, the member is also read from one of this earlier name.
template <class Struct, class Member>
[[nodiscard]] constexpr detail::FieldRule<Struct, Member> aliased(Member Struct::* member, std::string_view alias) {
  return {.member = member, .alias = alias};
}

/// In Avro and PostgreSQL, an integer member is a decimal of `precision` digits, the last `scale` of which follow the
/// point. The member holds those digits: 1250 for 12.50.
template <class Struct, class Member>
[[nodiscard]] constexpr detail::FieldRule<Struct, Member> decimal(Member Struct::* member, int precision, int scale) {
  return {.member = member, .precision = precision, .scale = scale};
}

/// A struct's rules. A member may have several.
///
///     template <>
///     inline constexpr auto mr::field_rules<Order> =
///         std::tuple{mr::renamed(&Order::total, "totalCents"), mr::defaulted(&Order::items)};
template <class T>
inline constexpr auto field_rules = std::tuple{};

/// An enum's names: an array of (value, name) pairs, or of the names of the values 0, 1, 2, ... Without names an enum
/// is read and written as an integer.
///
///     template <>
///     inline constexpr auto mr::enum_names<Side> = std::array{"buy", "sell"};
template <class E>
inline constexpr auto enum_names = std::array<std::pair<E, std::string_view>, 0>{};

namespace detail {

/// `shop::Order<int>` is `Order`.
template <class T>
constexpr std::string_view unqualified_name() {
  std::string_view name = __PRETTY_FUNCTION__;
  name.remove_prefix(name.find("T = ") + 4);
  name = name.substr(0, name.find_first_of(";]"));
  if (name.ends_with('>')) name = name.substr(0, name.find('<'));
  return name.substr(name.rfind(':') + 1);
}

}  // namespace detail

/// What the `"type"` field holds when this struct is the alternative in a variant. By default, its unqualified name.
template <class T>
inline constexpr std::string_view type_tag = detail::unqualified_name<T>();

/// Specialize it to give a type an encoding of your own, as a key, a value, a field and stored state.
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
