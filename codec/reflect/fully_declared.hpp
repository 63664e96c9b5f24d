#pragma once

#include <millrace/codec/reflect/type.hpp>

/// Finds, at compile time, a struct whose Hana declaration leaves a member out. Input would never fill that member.
namespace millrace::detail {

template <class T, class... Names, class... Gets>
std::bool_constant<HasMoreMembers<T, Names...>> leaves_members_out(
    boost::hana::tuple<boost::hana::pair<Names, Gets>...>*);

template <class T>
concept PartlyDeclared =
    (*kind_of<T>() == Kind::record) && decltype(leaves_members_out<T>(static_cast<Accessors<T>*>(nullptr)))::value;

template <class T>
struct IsPartlyDeclared : std::bool_constant<PartlyDeclared<T>> {};

template <class Culprit>
inline constexpr bool declares_all_members = std::is_void_v<Culprit>;

/// Fails to compile if reading input as a `T` would leave a member unfilled.
template <class T>
constexpr void require_fully_declared() {
  if constexpr (Described<T>) {
    using Culprit = decltype(find_type<IsPartlyDeclared>(TypeList<T>{}, TypeList<>{}))::type;
    static_assert(
        declares_all_members<Culprit>,
        "a struct that is read leaves a member out of its BOOST_HANA_ADAPT_STRUCT, so that member would never "
        "be filled: name every member there, and give one that the input lacks the rule millrace::defaulted");
  }
}

}  // namespace millrace::detail
