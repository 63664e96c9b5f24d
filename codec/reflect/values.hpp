#pragma once

#include <array>
#include <cstring>

#include <millrace/codec/reflect/bytes.hpp>
#include <millrace/codec/reflect/descriptor.hpp>
#include <millrace/codec/reflect/element_ops.hpp>
#include <millrace/codec/reflect/short_text.hpp>
#include <millrace/core/error.hpp>
#include <millrace/core/time.hpp>

/// The functions with which the formats read and write a value through its descriptor.
namespace millrace::detail {

/// Returns the name of a kind. Do not change these names: they are part of store signatures and of the stored tags of
/// variants.
[[nodiscard]] constexpr std::string_view name_of(Kind kind) {
  constexpr std::array names{"nothing", "bool",     "integer", "real",     "string", "bytes",
                             "time",    "duration", "enum",    "optional", "list",   "set",
                             "map",     "tuple",    "variant", "struct",   "json",   "custom"};
  return names[static_cast<std::size_t>(kind)];
}

/// Reads a `T` by copying its bytes, because the object may really be an enum, a time or another integer type of the
/// same size.
template <class T>
[[nodiscard]] T load(const void* from) {
  T value;
  std::memcpy(&value, from, sizeof value);
  return value;
}

template <class T>
void store(T value, void* to) {
  std::memcpy(to, &value, sizeof value);
}

[[nodiscard, gnu::always_inline]] inline Int128 load_integer(const Type& type, const void* from) {
  switch (type.size) {
    case 1:
      return type.is_signed ? Int128{load<std::int8_t>(from)} : Int128{load<std::uint8_t>(from)};
    case 2:
      return type.is_signed ? Int128{load<std::int16_t>(from)} : Int128{load<std::uint16_t>(from)};
    case 4:
      return type.is_signed ? Int128{load<std::int32_t>(from)} : Int128{load<std::uint32_t>(from)};
    case 8:
      return type.is_signed ? Int128{load<std::int64_t>(from)} : Int128{load<std::uint64_t>(from)};
    default:
      return load<Int128>(from);
  }
}

/// Returns false if the value does not fit the type.
[[nodiscard, gnu::always_inline]] inline bool store_integer(const Type& type, Int128 value, void* to) {
  switch (type.size) {
    case 1:
      store(static_cast<std::uint8_t>(value), to);
      break;
    case 2:
      store(static_cast<std::uint16_t>(value), to);
      break;
    case 4:
      store(static_cast<std::uint32_t>(value), to);
      break;
    case 8:
      store(static_cast<std::uint64_t>(value), to);
      break;
    default:
      store(value, to);
  }
  return load_integer(type, to) == value;
}

[[nodiscard]] inline double load_real(const Type& type, const void* from) {
  return type.size == sizeof(float) ? load<float>(from) : load<double>(from);
}

inline void store_real(const Type& type, double value, void* to) {
  if (type.size == sizeof(float)) return store(static_cast<float>(value), to);
  store(value, to);
}

[[nodiscard]] constexpr Int128 floor_divide(Int128 value, Int128 divisor) {
  return value / divisor - (value % divisor < 0 ? 1 : 0);
}

[[nodiscard]] inline bool ticks_in_millis(const Type& type) {
  return type.tick_numerator == 1 && type.tick_denominator == 1000;
}

/// Stores milliseconds in a time or a duration, rounded down to its ticks. Returns false if the result does not fit.
[[nodiscard]] inline bool store_millis(const Type& type, Int128 millis, void* to) {
  if (!ticks_in_millis(type)) millis = floor_divide(millis * type.tick_denominator, Int128{type.tick_numerator} * 1000);
  return store_integer(*type.element, millis, to);
}

/// Returns the text of a string or of `Bytes`.
[[nodiscard]] inline const std::string& text_of(const Type& type, const void* value) {
  return type.kind == Kind::bytes ? as<Bytes>(value).data : as<std::string>(value);
}

[[nodiscard]] inline std::string& text_of(const Type& type, void* value) {
  return type.kind == Kind::bytes ? as<Bytes>(value).data : as<std::string>(value);
}

/// Returns the alternative that a variant holds. Throws `Error` if the variant is valueless.
[[nodiscard]] inline const Field& alternative_of(const Type& variant, const void* value) {
  const std::size_t index = variant.choice->index(value);
  if (index == std::variant_npos) throw Error("a variant lost its value to an exception, and cannot be written");
  return variant.layout().fields[index];
}

/// These convert a `Json` or a custom type to its bytes in stored state, and back. `read_encoded` throws `Error` if it
/// cannot read them.
[[nodiscard]] std::string encoded(const Type& type, const void* value);
void read_encoded(const Type& type, std::string_view bytes, void* into);

[[nodiscard]] inline const Type& without_optional(const Type& type) {
  const Type* plain = &type;
  while (plain->kind == Kind::optional) plain = plain->element;
  return *plain;
}

/// Returns true if the input may leave the field out.
[[nodiscard]] inline bool may_be_missing(const Field& field) {
  return field.defaulted || field.type->kind == Kind::optional;
}

/// Returns true if a JSON null counts as a missing field.
[[nodiscard]] inline bool takes_default_for_null(const Field& field) {
  return field.defaulted && field.type->kind != Kind::optional && field.type->kind != Kind::json;
}

/// Gives a missing field its default, or makes it an empty optional. `may_be_missing` must be true for the field.
inline void fill_missing(const Layout& layout, const Field& field, void* record) {
  if (field.defaulted && field.type->kind == Kind::string) {
    return assign_text(as<std::string>(field.in(layout.prototype)), as<std::string>(field.in(record)));
  }
  if (field.defaulted) return field.type->assign(field.in(record), field.in(layout.prototype));
  field.type->choice->select(field.in(record), 0);
}

}  // namespace millrace::detail
