#include <millrace/sql/types/native.hpp>

#include <algorithm>

#include <fmt/format.h>

#include <millrace/codec/reflect/nested_types.hpp>
#include <millrace/codec/reflect/type.hpp>
#include <millrace/codec/reflect/values.hpp>
#include <millrace/codec/text/decimal.hpp>
#include <millrace/sql/types/calendar.hpp>

namespace millrace::detail::sql {
namespace {

bool counts_days(const Type& time) { return time.kind == Kind::time && time.tick_numerator == 86'400; }

DataType integer_type_of(const Type& type, const Field* member) {
  if (member != nullptr && member->precision != 0) return {TypeId::decimal, member->precision, member->scale};
  const std::size_t bytes = type.is_signed ? type.size : 2 * type.size;
  if (bytes > 8) return {TypeId::decimal, type.is_signed ? most_decimal_digits : 20};
  return bytes == 1 ? TypeId::int8 : bytes == 2 ? TypeId::int16 : bytes == 4 ? TypeId::int32 : TypeId::int64;
}

DataType row_type_of(const Type& record) {
  std::vector<std::string> names;
  std::vector<DataType> types;
  for (const Field& field : record.layout().fields) {
    if (std::ranges::count(nested_types(*field.type), &record) > 0)
      throw TypeError(fmt::format("struct {} contains itself, which no SQL type can", record.name));
    names.emplace_back(field.name);
    types.push_back(data_type_of(*field.type, &field));
  }
  return row_of(std::move(names), std::move(types));
}

void store_checked(const Type& type, Int128 number, void* object) {
  if (!store_integer(type, number, object)) throw Error(fmt::format("{} does not fit {}", number, signature(type)));
}

void read_member(const Type& type, const Field* member, const void* object, Value& value) {
  const void* held = type.kind == Kind::optional ? type.choice->get(object) : nullptr;
  if (held != nullptr) return read_member(*type.element, member, held, value);
  read_native(type, object, value);
  if (type.kind == Kind::integer && member->precision != 0) value.decimal = load_integer(type, object);
}

void write_member(const Type& type, const Field& member, const Value& value, void* object) {
  if (member.precision == 0 || value.is_null) return write_native(type, value, object);
  if (type.kind == Kind::optional) return write_member(*type.element, member, value, type.choice->select(object, 1));
  store_checked(type, value.decimal, object);
}

void write_enum_name(const Type& type, const Value& value, void* object) {
  const std::vector<Field>& names = type.layout().fields;
  if (names.empty()) return write_native(*type.element, value, object);
  const auto name = std::ranges::find(names, value.text, &Field::name);
  if (name == names.end()) throw Error(fmt::format("'{}' is not a name of {}", value.text, type.name));
  std::ignore = store_integer(*type.element, name->value, object);
}

void read_enum_name(const Type& type, const void* object, Value& value) {
  const std::vector<Field>& names = type.layout().fields;
  if (names.empty()) return read_native(*type.element, object, value);
  const auto number = static_cast<std::int64_t>(load_integer(*type.element, object));
  const auto name = std::ranges::find(names, number, &Field::value);
  value.text = name != names.end() ? std::string(name->name) : fmt::to_string(number);
}

}  // namespace

DataType data_type_of(const Type& type, const Field* member) {
  switch (type.kind) {
    case Kind::boolean:
      return TypeId::boolean;
    case Kind::integer:
      return integer_type_of(type, member);
    case Kind::real:
      return type.size == sizeof(float) ? TypeId::float32 : TypeId::float64;
    case Kind::string:
    case Kind::custom:
      return TypeId::string;
    case Kind::bytes:
      return TypeId::bytes;
    case Kind::time:
      if (counts_days(type)) return TypeId::date;
      return {TypeId::timestamp_ltz, type.tick_denominator <= 1000 ? 3 : most_timestamp_digits};
    case Kind::enumeration:
      return type.layout().fields.empty() ? data_type_of(*type.element) : TypeId::string;
    case Kind::optional:
      return data_type_of(*type.element, member);
    case Kind::list:
    case Kind::set:
      return array_of(data_type_of(*type.element));
    case Kind::map:
      return map_of(data_type_of(*type.key), data_type_of(*type.element));
    case Kind::record:
      return row_type_of(type);
    default:
      if (type.kind == Kind::duration && type.element->kind == Kind::integer) return TypeId::day_interval;
      throw TypeError(fmt::format("SQL has no type for {}", signature(type)));
  }
}

void read_native(const Type& type, const void* object, Value& value) {
  value.is_null = false;
  switch (type.kind) {
    case Kind::boolean:
      value.boolean = as<bool>(object);
      return;
    case Kind::integer:
      // An integer is the low half of a decimal, so this serves both.
      value.decimal = load_integer(type, object);
      return;
    case Kind::real:
      value.real = load_real(type, object);
      return;
    case Kind::string:
    case Kind::bytes:
      return assign_text(text_of(type, object), value.text);
    case Kind::custom:
      return type.custom->encode(object, value.text.erase());
    case Kind::time:
    case Kind::duration: {
      const Int128 ticks = load_integer(*type.element, object);
      const Int128 micros = floor_divide(ticks * type.tick_numerator * micros_per_second, type.tick_denominator);
      return store_checked(type_of<std::int64_t>(), counts_days(type) ? ticks : micros, &value.integer);
    }
    case Kind::enumeration:
      return read_enum_name(type, object, value);
    case Kind::optional:
      if (const void* held = type.choice->get(object)) return read_native(*type.element, held, value);
      value.is_null = true;
      return;
    case Kind::record:
      value.mutable_items().resize(type.layout().fields.size());
      for (Value* cell = value.mutable_items().data(); const Field& field : type.layout().fields)
        read_member(*field.type, &field, field.in(object), *cell++);
      return;
    default:
      value.mutable_items().clear();
      type.collection->for_each(object, [&](const void* key, const void* element) {
        if (key != nullptr) read_native(*type.key, key, value.mutable_items().emplace_back());
        read_native(*type.element, element, value.mutable_items().emplace_back());
      });
  }
}

void write_native(const Type& type, const Value& value, void* object) {
  if (type.kind == Kind::optional) {
    if (void* held = type.choice->select(object, value.is_null ? 0 : 1)) write_native(*type.element, value, held);
    return;
  }
  if (value.is_null)
    throw Error(fmt::format("NULL does not fit {}; use a std::optional, or COALESCE", signature(type)));
  switch (type.kind) {
    case Kind::boolean:
      return store(value.boolean, object);
    case Kind::integer:
      return store_checked(type, integer_type_of(type, nullptr).is_integer() ? value.integer : value.decimal, object);
    case Kind::real:
      return store_real(type, value.real, object);
    case Kind::string:
    case Kind::bytes:
      return assign_text(value.text, text_of(type, object));
    case Kind::custom:
      return type.custom->decode(value.text, object);
    case Kind::time:
    case Kind::duration: {
      const Int128 ticks =
          floor_divide(Int128{value.integer} * type.tick_denominator, Int128{type.tick_numerator} * micros_per_second);
      return store_checked(*type.element, counts_days(type) ? value.integer : ticks, object);
    }
    case Kind::enumeration:
      return write_enum_name(type, value, object);
    case Kind::record:
      for (const Value* cell = value.items().data(); const Field& field : type.layout().fields) {
        try {
          write_member(*field.type, field, *cell++, field.in(object));
        } catch (const Error& error) {
          throw Error(fmt::format("member '{}': {}", field.member, error.what()));
        }
      }
      return;
    default:
      std::size_t count = 0;
      for (auto item = value.items().begin(); item != value.items().end(); ++count) {
        type.collection->put(object, count, [&](void* key, void* element) {
          if (key != nullptr) write_native(*type.key, *item++, key);
          write_native(*type.element, *item++, element);
        });
      }
      type.collection->finish(object, count);
  }
}

}  // namespace millrace::detail::sql
