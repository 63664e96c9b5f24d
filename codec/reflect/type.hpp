#pragma once

#include <millrace/codec/reflect/described.hpp>
#include <millrace/codec/reflect/descriptor.hpp>
#include <millrace/codec/reflect/element_ops.hpp>

/// Builds the descriptor of a C++ type at compile time.
namespace millrace::detail {

template <class T>
consteval Type describe();

template <class T>
inline constexpr Type descriptor = describe<T>();

template <class T>
const T& prototype_of() {
  static const T prototype = T();
  return prototype;
}

template <class T, class Member>
Field field_at(const T& object, const Member& member, std::string_view name = {}) {
  const auto offset = reinterpret_cast<const char*>(&member) - reinterpret_cast<const char*>(&object);
  return {.name = name, .type = &descriptor<Member>, .offset = static_cast<std::size_t>(offset)};
}

template <class T, class Rule>
Field field_by_rule(const T& object, const Rule& rule) {
  Field field = field_at(object, object.*rule.member, rule.name);
  field.defaulted = rule.is_defaulted;
  if (!rule.alias.empty()) field.aliases.push_back(rule.alias);
  field.precision = rule.precision;
  field.scale = rule.scale;
  return field;
}

/// Converts to the type of any member of `T`, so that trial initializations can count the members.
template <class T, class Unused = void>
struct AnyMember {
  template <class Member>
    requires(!std::is_base_of_v<Member, T>)
  operator Member&() const&& {
    __builtin_unreachable();  // It is never called, but Clang wants a body if `T` has internal linkage.
  }
};

/// True if the aggregate `T` has more members than there are `Names`.
template <class T, class... Names>
concept HasMoreMembers = std::is_aggregate_v<T> && requires { T{AnyMember<T, Names>()..., AnyMember<T>()}; };

template <class T, class... Names, class... Gets>
Layout layout_of_record(boost::hana::tuple<boost::hana::pair<Names, Gets>...>* /*accessors*/) {
  const T& object = prototype_of<T>();
  static_assert(sizeof...(Names) <= max_fields, "a struct may have 64 members: move some into a nested struct");
  static_assert((std::is_lvalue_reference_v<std::invoke_result_t<Gets, const T&>> && ...),
                "millrace needs data members: declare the struct with BOOST_HANA_ADAPT_STRUCT, not with getters");
  Layout layout = std::apply(
      [&](const auto&... rules) {
        return record_layout(type_tag<T>, &object, {field_at(object, Gets{}(object), Names::c_str())...},
                             {field_by_rule(object, rules)...});
      },
      field_rules<T>);
  layout.has_undeclared = HasMoreMembers<T, Names...>;
  return layout;
}

template <class E>
Layout layout_of_enum() {
  Layout layout;
  for (const auto& entry : enum_names<E>) {
    if constexpr (requires { entry.second; }) {
      layout.fields.push_back({.name = entry.second, .value = static_cast<std::int64_t>(entry.first)});
    } else {
      layout.fields.push_back({.name = entry, .value = std::ssize(layout.fields)});
    }
  }
  return layout;
}

template <class... Alternatives>
Layout layout_of_variant(std::variant<Alternatives...>* /*variant*/) {
  return variant_layout({&descriptor<Alternatives>...});
}

template <class T>
Layout make_layout() {
  if constexpr (kind_of<T>() == Kind::record) {
    return layout_of_record<T>(static_cast<Accessors<T>*>(nullptr));
  } else if constexpr (std::is_enum_v<T>) {
    return layout_of_enum<T>();
  } else if constexpr (instance_of<T, std::variant>) {
    return layout_of_variant(static_cast<T*>(nullptr));
  } else if constexpr (is_std_array<T>) {
    return array_layout(descriptor<typename T::value_type>, std::tuple_size_v<T>);
  } else {
    const T& object = prototype_of<T>();
    return std::apply([&](const auto&... parts) { return tuple_layout({field_at(object, parts)...}); }, object);
  }
}

template <class T>
const Layout& layout_of() {
  static const Layout layout = make_layout<T>();
  return layout;
}

template <class T>
void assign_value(void* to, const void* from) {
  as<T>(to) = as<T>(from);
}

template <class T>
inline constexpr CustomOps custom_ops{
    .encode = [](const void* value, std::string& out) { out.append(CodecOf<T>::encode(as<T>(value))); },
    .decode = [](std::string_view bytes, void* into) { as<T>(into) = CodecOf<T>::decode(bytes); },
};

template <class T>
consteval Type describe() {
  constexpr Kind kind = *kind_of<T>();
  Type type{.kind = kind, .is_flat = std::is_trivially_copyable_v<T>, .size = sizeof(T), .copy = assign_value<T>};
  if constexpr (kind == Kind::integer) type.is_signed = std::is_signed_v<T> || std::is_same_v<T, Int128>;
  if constexpr (kind == Kind::time || kind == Kind::duration) {
    type.element = &descriptor<typename T::rep>;
    type.tick_numerator = T::period::num;
    type.tick_denominator = T::period::den;
  }
  if constexpr (kind == Kind::enumeration) {
    using Underlying = std::underlying_type_t<T>;
    type.element = &descriptor<std::conditional_t<std::is_same_v<Underlying, bool>, std::uint8_t, Underlying>>;
  }
  if constexpr (kind == Kind::optional || kind == Kind::list || kind == Kind::set) {
    type.element = &descriptor<typename T::value_type>;
  }
  if constexpr (kind == Kind::map) {
    type.key = &descriptor<typename T::key_type>;
    type.element = &descriptor<typename T::mapped_type>;
  }
  if constexpr (kind == Kind::list || kind == Kind::set || kind == Kind::map) {
    type.collection = &collection_ops<T, kind>;
  }
  if constexpr (kind == Kind::optional) type.choice = &optional_ops<T>;
  if constexpr (kind == Kind::variant) type.choice = &variant_ops<T>;
  if constexpr (kind == Kind::custom) type.custom = &custom_ops<T>;
  if constexpr (kind == Kind::record || kind == Kind::enumeration || kind == Kind::custom) type.name = type_tag<T>;
  if constexpr (kind == Kind::record || kind == Kind::tuple || kind == Kind::variant || kind == Kind::enumeration) {
    type.build_layout = layout_of<T>;
  }
  return type;
}

template <class Culprit>
inline constexpr bool has_codec = std::is_void_v<Culprit>;

/// Returns the descriptor of `T`. There is only one for each type, and it lives as long as the program.
template <class T>
[[nodiscard]] const Type& type_of() {
  using Plain = std::remove_cv_t<T>;
  static_assert(has_codec<Undescribed<Plain>>,
                "this type has no codec: declare it with BOOST_HANA_ADAPT_STRUCT(Type, member, ...) or specialize "
                "millrace::CodecOf<Type>; it must be copyable and default-constructible. Write a name that "
                "Boost.Hana has too as ::Product");
  return descriptor<std::conditional_t<Described<Plain>, Plain, std::monostate>>;
}

}  // namespace millrace::detail
