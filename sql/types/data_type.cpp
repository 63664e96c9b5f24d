#include <millrace/sql/types/data_type.hpp>

#include <algorithm>
#include <array>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <millrace/codec/text/decimal.hpp>

namespace millrace::detail::sql {
namespace {

// Views that nest a row twice in the next row would otherwise double a type's size each time.
constexpr std::size_t most_type_parts = 4096;
constexpr std::size_t deepest_type = 32;

std::size_t count_parts(const DataType& type, std::size_t depth) {
  if (depth > deepest_type) throw TypeError(fmt::format("a type may be nested {} deep", deepest_type));
  std::size_t count = 1;
  for (const DataType& part : type.parts) count += count_parts(part, depth + 1);
  return count;
}

DataType nested(TypeId id, std::vector<DataType> parts) {
  DataType type(id);
  type.parts = std::move(parts);
  if (count_parts(type, 0) > most_type_parts) throw TypeError(fmt::format("a type may have {} parts", most_type_parts));
  return type;
}

DataType common_number(const DataType& one, const DataType& other) {
  const TypeId wider = std::max(one.id, other.id);
  if (wider == TypeId::float32 && std::min(one.id, other.id) == TypeId::decimal) return TypeId::float64;
  if (wider != TypeId::decimal) return wider;
  const DataType left = as_decimal(one);
  const DataType right = as_decimal(other);
  const int whole = std::max(left.precision - left.scale, right.precision - right.scale);
  const int scale = std::max(left.scale, right.scale);
  return {TypeId::decimal, std::min(whole + scale, most_decimal_digits), scale};
}

}  // namespace

bool DataType::contains(TypeId kind) const {
  return id == kind || std::ranges::any_of(parts, [kind](const DataType& part) { return part.contains(kind); });
}

DataType array_of(DataType element) { return nested(TypeId::array, {std::move(element)}); }

DataType map_of(DataType key, DataType value) {
  if (key.is_nested() || key.id == TypeId::null)
    throw TypeError(fmt::format("a map whose keys are {} is not supported", to_string(key)));
  return nested(TypeId::map, {std::move(key), std::move(value)});
}

DataType row_of(std::vector<std::string> names, std::vector<DataType> fields) {
  if (fields.empty() || fields.size() > max_fields)
    throw TypeError(fmt::format("a ROW needs from 1 to {} fields, and this has {}", max_fields, fields.size()));
  for (const std::string& name : names) {
    if (std::ranges::count(names, name) > 1) throw TypeError(fmt::format("two fields of a ROW are named '{}'", name));
  }
  DataType row = nested(TypeId::row, std::move(fields));
  row.names = std::move(names);
  return row;
}

std::string to_string(const DataType& type) {
  constexpr std::array names{"NULL",
                             "BOOLEAN",
                             "TINYINT",
                             "SMALLINT",
                             "INT",
                             "BIGINT",
                             "DECIMAL",
                             "FLOAT",
                             "DOUBLE",
                             "STRING",
                             "BYTES",
                             "DATE",
                             "TIMESTAMP",
                             "TIMESTAMP_LTZ",
                             "INTERVAL DAY TO SECOND",
                             "INTERVAL YEAR TO MONTH",
                             "ARRAY",
                             "MAP",
                             "ROW"};
  const char* name = names[static_cast<std::size_t>(type.id)];
  if (type.id == TypeId::decimal) return fmt::format("{}({}, {})", name, type.precision, type.scale);
  if (type.is_timestamp()) return fmt::format("{}({})", name, type.precision);
  if (!type.is_nested()) return name;
  std::vector<std::string> parts;
  parts.reserve(type.parts.size());
  for (const DataType& part : type.parts)
    parts.push_back((type.id == TypeId::row ? type.names[parts.size()] + ' ' : "") + to_string(part));
  return fmt::format("{}<{}>", name, fmt::join(parts, ", "));
}

DataType as_decimal(const DataType& type) {
  if (!type.is_integer()) return type;
  constexpr std::array digits{3, 5, 10, 19};
  return {TypeId::decimal, digits[static_cast<int>(type.id) - static_cast<int>(TypeId::int8)]};
}

DataType bounded_decimal(int precision, int scale) {
  if (precision <= most_decimal_digits) return {TypeId::decimal, precision, scale};
  return {TypeId::decimal, most_decimal_digits,
          std::max(most_decimal_digits - (precision - scale), std::min(scale, 6))};
}

std::optional<DataType> common_type(const DataType& one, const DataType& other) {
  if (one.id == TypeId::null || other.id == TypeId::null) return one.id == TypeId::null ? other : one;
  if (one.is_number() && other.is_number()) return common_number(one, other);
  if (one.is_date_or_timestamp() && other.is_date_or_timestamp())
    return DataType(std::max(one.id, other.id), std::max(one.precision, other.precision));
  if (one.id != other.id || one.parts.size() != other.parts.size()) return std::nullopt;
  DataType common = one;
  for (std::size_t index = 0; index < one.parts.size(); ++index) {
    const std::optional<DataType> part = common_type(one.parts[index], other.parts[index]);
    if (!part) return std::nullopt;
    common.parts[index] = *part;
  }
  return common;
}

}  // namespace millrace::detail::sql
