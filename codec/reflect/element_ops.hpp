#pragma once

#include <utility>
#include <variant>

#include <millrace/codec/reflect/descriptor.hpp>

/// The operations on standard containers for which a format needs the real C++ type. Descriptors point to them.
namespace millrace::detail {

template <class T>
[[nodiscard]] T& as(void* value) {
  return *static_cast<T*>(value);
}

template <class T>
[[nodiscard]] const T& as(const void* value) {
  return *static_cast<const T*>(value);
}

template <class T>
inline constexpr ChoiceOps optional_ops{
    .index = [](const void* self) -> std::size_t { return as<T>(self).has_value() ? 1 : 0; },
    .get = [](const void* self) -> const void* { return as<T>(self).has_value() ? &*as<T>(self) : nullptr; },
    .select = [](void* self, std::size_t index) -> void* {
      T& optional = as<T>(self);
      if (index != 0) return optional.has_value() ? &*optional : &optional.emplace();
      optional.reset();
      return nullptr;
    },
};

template <class T, class Indices = std::make_index_sequence<std::variant_size_v<T>>>
inline constexpr ChoiceOps variant_ops{};

template <class T, std::size_t... I>
inline constexpr ChoiceOps variant_ops<T, std::index_sequence<I...>>{
    .index = [](const void* self) { return as<T>(self).index(); },
    .get =
        [](const void* self) {
          const void* held = nullptr;
          ((held = held != nullptr ? held : std::get_if<I>(&as<T>(self))), ...);
          return held;
        },
    .select =
        [](void* self, std::size_t index) {
          T& variant = as<T>(self);
          void* held = nullptr;
          ((held = index != I             ? held
                   : variant.index() == I ? std::get_if<I>(&variant)
                                          : &variant.template emplace<I>()),
           ...);
          return held;
        },
};

template <class T>
std::size_t own_bytes(const void* self) {
  constexpr std::size_t allocation_overhead = 16;
  constexpr std::size_t node_overhead = 48;
  const T& collection = as<T>(self);
  if constexpr (requires { collection.capacity(); }) {
    return collection.capacity() == 0 ? 0
                                      : collection.capacity() * sizeof(typename T::value_type) + allocation_overhead;
  } else {
    return collection.size() * (sizeof(typename T::value_type) + node_overhead);
  }
}

template <class T, Kind Shape>
void for_each_element(const void* self, Callback<const void*, const void*> visit) {
  for (const typename T::value_type& element : as<T>(self)) {
    if constexpr (Shape == Kind::map) {
      visit(&element.first, &element.second);
    } else {
      visit(nullptr, &element);
    }
  }
}

template <class T, Kind Shape>
void put_element(void* self, std::size_t index, Callback<void*, void*> fill) {
  T& collection = as<T>(self);
  if constexpr (Shape == Kind::list && !std::is_same_v<typename T::value_type, bool>) {
    if (index == collection.size()) collection.emplace_back();
    fill(nullptr, &collection[index]);
  } else {
    if (index == 0) collection.clear();
    if constexpr (Shape == Kind::map) {
      std::pair<typename T::key_type, typename T::mapped_type> entry{};
      fill(&entry.first, &entry.second);
      collection.insert_or_assign(std::move(entry.first), std::move(entry.second));
    } else {
      typename T::value_type element{};
      fill(nullptr, &element);
      collection.insert(collection.end(), std::move(element));
    }
  }
}

template <class T, Kind Shape>
void finish_elements(void* self, std::size_t count) {
  T& collection = as<T>(self);
  if constexpr (Shape == Kind::list) {
    while (collection.size() > count) collection.pop_back();
  } else if (count == 0) {
    collection.clear();
  }
}

template <class T>
concept Hashed = requires { typename T::hasher; };

template <class T, Kind Shape>
inline constexpr CollectionOps collection_ops{
    .is_unordered = Hashed<T>,
    .size = [](const void* self) -> std::size_t { return as<T>(self).size(); },
    .own_bytes = own_bytes<T>,
    .for_each = for_each_element<T, Shape>,
    .put = put_element<T, Shape>,
    .finish = finish_elements<T, Shape>,
};

}  // namespace millrace::detail
