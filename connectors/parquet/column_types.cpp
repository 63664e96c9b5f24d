#include <millrace/connectors/parquet/column_types.hpp>

#include <algorithm>

#include <arrow/extension/json.h>
#include <arrow/type.h>
#include <arrow/type_traits.h>

#include <millrace/codec/reflect/values.hpp>

namespace millrace::detail::columnar {
namespace {

using ColumnKind = ColumnType::Kind;

// `outer` has the structs that contain this type. Parquet has no recursive types.
ColumnType declared_type(const Type& type, std::vector<const Type*> outer) {
  const int bits = static_cast<int>(type.size) * 8;
  switch (type.kind) {
    case Kind::boolean:
      return {ColumnKind::boolean};
    case Kind::integer:
      if (type.is_decimal()) return {ColumnKind::decimal, type.precision, type.scale};
      return bits > 64 ? ColumnType() : ColumnType{ColumnKind::integer, bits, 0, type.is_signed};
    case Kind::real:
      return {ColumnKind::real, bits};
    case Kind::string:
      return {ColumnKind::string};
    case Kind::bytes:
      return {ColumnKind::bytes};
    case Kind::time:
      if (type.tick_numerator % 86'400 == 0 && type.tick_denominator == 1) return {ColumnKind::date};
      return {.kind = ColumnKind::timestamp,
              .size = type.tick_denominator <= 1000        ? 3
                      : type.tick_denominator <= 1'000'000 ? 6
                                                           : 9,
              .is_local = type.is_local};
    case Kind::enumeration:
      if (!type.layout().fields.empty()) return {ColumnKind::string};
      [[fallthrough]];
    case Kind::duration:
    case Kind::optional:
      return declared_type(*type.element, outer);
    case Kind::list:
    case Kind::set:
    case Kind::map:
      return {.kind = type.kind == Kind::map ? ColumnKind::map : ColumnKind::list,
              .parts = {declared_type(*type.element, outer)}};
    case Kind::record: {
      if (std::ranges::count(outer, &type) > 0) return {ColumnKind::json};
      outer.push_back(&type);
      ColumnType record{ColumnKind::record};
      for (const Field& field : type.layout().fields) {
        record.names.emplace_back(field.name);
        const bool has_rule = field.precision != 0 && without_optional(*field.type).kind == Kind::integer;
        record.parts.push_back(has_rule ? ColumnType{.kind = ColumnKind::decimal,
                                                     .size = field.precision,
                                                     .scale = field.scale,
                                                     .is_unscaled = true}
                                        : declared_type(*field.type, outer));
      }
      return record;
    }
    default:
      return {};
  }
}

}  // namespace

ColumnType column_type_of(const arrow::DataType& type) {
  using Id = arrow::Type;
  const Id::type id = type.id();
  if (id == Id::NA) return {};
  if (id == Id::BOOL) return {ColumnKind::boolean};
  if (arrow::is_integer(id)) return {ColumnKind::integer, type.bit_width(), 0, arrow::is_signed_integer(id)};
  if (id == Id::DURATION) return {ColumnKind::decimal, 28, 9};
  if (arrow::is_floating(id)) return {ColumnKind::real, type.bit_width()};
  if (const auto* decimal = dynamic_cast<const arrow::DecimalType*>(&type))
    return {ColumnKind::decimal, decimal->precision(), decimal->scale()};
  if (id == Id::BINARY || id == Id::LARGE_BINARY || id == Id::BINARY_VIEW || id == Id::FIXED_SIZE_BINARY)
    return {ColumnKind::bytes};
  if (id == Id::DATE32 || id == Id::DATE64) return {ColumnKind::date};
  if (const auto* time = dynamic_cast<const arrow::TimestampType*>(&type))
    return {.kind = ColumnKind::timestamp, .size = 3 * time->unit(), .is_local = time->timezone().empty()};
  if (const auto* coded = dynamic_cast<const arrow::DictionaryType*>(&type))
    return column_type_of(*coded->value_type());
  if (const auto* extension = dynamic_cast<const arrow::ExtensionType*>(&type))
    return extension->extension_name() == "arrow.uuid" ? ColumnType{ColumnKind::string}
                                                       : column_type_of(*extension->storage_type());
  if (const auto* map = dynamic_cast<const arrow::MapType*>(&type))
    return {.kind = ColumnKind::map, .parts = {column_type_of(*map->item_type())}};
  if (!arrow::is_nested(id)) return {ColumnKind::string};
  ColumnType nested{id == Id::STRUCT ? ColumnKind::record : ColumnKind::list};
  for (const std::shared_ptr<arrow::Field>& field : type.fields()) {
    nested.names.push_back(field->name());
    nested.parts.push_back(column_type_of(*field->type()));
  }
  return nested;
}

ColumnType column_type_of(const Type& type) { return declared_type(type, {}); }

std::shared_ptr<arrow::DataType> arrow_type_of(const ColumnType& type, bool marks_json) {
  switch (type.kind) {
    case ColumnKind::boolean:
      return arrow::boolean();
    case ColumnKind::integer:
      if (type.size <= 32) return type.is_signed ? arrow::int32() : arrow::uint32();
      return type.is_signed ? arrow::int64() : arrow::uint64();
    case ColumnKind::decimal:
      return arrow::decimal128(type.size, type.scale);
    case ColumnKind::real:
      return type.size == 32 ? arrow::float32() : arrow::float64();
    case ColumnKind::json:
      return marks_json ? arrow::extension::json() : arrow::utf8();
    case ColumnKind::bytes:
      return arrow::binary();
    case ColumnKind::date:
      return arrow::date32();
    case ColumnKind::timestamp:
      return arrow::timestamp(static_cast<arrow::TimeUnit::type>(type.size / 3), type.is_local ? "" : "UTC");
    case ColumnKind::list:
      return arrow::list(arrow_type_of(type.parts.front(), marks_json));
    case ColumnKind::map:
      return arrow::map(arrow::utf8(), arrow_type_of(type.parts.front(), marks_json));
    case ColumnKind::record: {
      arrow::FieldVector fields;
      for (std::size_t index = 0; index < type.parts.size(); ++index)
        fields.push_back(arrow::field(type.names[index], arrow_type_of(type.parts[index], marks_json)));
      return arrow::struct_(fields);
    }
    default:
      return arrow::utf8();
  }
}

}  // namespace millrace::detail::columnar
