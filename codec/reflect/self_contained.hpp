#pragma once

#include <millrace/codec/reflect/fully_declared.hpp>

namespace millrace::detail {

template <class T>
struct HidesMembers : std::bool_constant<*kind_of<T>() == Kind::custom || PartlyDeclared<T>> {};

/// Whether all that is in a `T` is known, so that it cannot point to memory which other code reuses or frees. Such an
/// object can be kept while the function that made it makes the next one.
template <class T>
concept SelfContained =
    Described<T> && std::is_void_v<typename decltype(find_type<HidesMembers>(TypeList<T>{}, TypeList<>{}))::type>;

}  // namespace millrace::detail
