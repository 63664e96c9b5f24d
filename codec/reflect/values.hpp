#pragma once

#include <array>
#include <cstring>

#include <millrace/codec/reflect/bytes.hpp>
#include <millrace/codec/reflect/descriptor.hpp>
#include <millrace/codec/reflect/element_ops.hpp>
#include <millrace/codec/reflect/short_text.hpp>
#include <millrace/core/error.hpp>
#include <millrace/core/time.hpp>

/// How the interpreters get at a value through its descriptor.
namespace millrace::detail {

/// Signatures and the tags of a variant's alternatives are made of these, so stored state depends on them.
[[nodiscard]] constexpr std::string_view name_of(Kind kind) {
  constexpr std::array names{"nothing", "bool",     "integer", "real",     "string", "bytes",
                             "time",    "duration", "enum",    "optional", "list",   "set",
                             "map",     "tuple",    "variant", "struct",   "json",   "custom"};
  return names[static_cast<std::size_t>(kind)];
}

/// A copy of the bytes, as the object may be an enum, a time or another integer type of the same size.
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

/// False if it does not fit.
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

/// Floors to the ticks of a time or a duration. False if it does not fit.
[[nodiscard]] inline bool store_millis(const Type& type, Int128 millis, void* to) {
  if (!ticks_in_millis(type)) millis = floor_divide(millis * type.tick_denominator, Int128{type.tick_numerator} * 1000);
  return store_integer(*type.element, millis, to);
}

/// Of a string or `Bytes`.
[[nodiscard]] inline const std::string& text_of(const Type& type, const void* value) {
  return type.kind == Kind::bytes ? as<Bytes>(value).data : as<std::string>(value);
}

[[nodiscard]] inline std::string& text_of(const Type& type, void* value) {
  return type.kind == Kind::bytes ? as<Bytes>(value).data : as<std::string>(value);
}

/// The alternative that a variant holds.
[[nodiscard]] inline const Field& alternative_of(const Type& variant, const void* value) {
  const std::size_t index = variant.choice->index(value);
  if (index == std::variant_npos) throw Error("a variant lost its value to an exception, and cannot be written");
  return variant.layout().fields[index];
}

/// Of a `Json` or a custom type in stored state: its bytes, and the way back, which throws `Error`.
[[nodiscard]] std::string encoded(const Type& type, const void* value);
void read_encoded(const Type& type, std::string_view bytes, void* into);

[[nodiscard]] inline const Type& without_optional(const Type& type) {
  const Type* plain = &type;
  while (plain->kind == Kind::optional) plain = plain->element;
  return *plain;
}

/// Whether input may leave the field out.
[[nodiscard]] inline bool may_be_missing(const Field& field) {
  return field.defaulted || field.type->kind == Kind::optional;
}

/// Whether a null in JSON is as though the field were missing.
[[nodiscard]] inline bool takes_default_for_null(const Field& field) {
  return field.defaulted && field.type->kind != Kind::optional && field.type->kind != Kind::json;
}

/// Gives a field that `may_be_missing` its value for that case.
inline void fill_missing(const Layout& layout, const Field& field, void* record) {
  if (field.defaulted && field.type->kind == Kind::string) {
    return assign_text(as<std::string>(field.in(layout.prototype)), as<std::string>(field.in(record)));
  }
  if (field.defaulted) return field.type->assign(field.in(record), field.in(layout.prototype));
  field.type->choice->select(field.in(record), 0);
}

}  // namespace millrace::detail
