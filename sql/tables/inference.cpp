#include <millrace/sql/tables/inference.hpp>

#include <algorithm>
#include <filesystem>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <millrace/codec/json/bare_words.hpp>
#include <millrace/codec/text/decimal.hpp>
#include <millrace/codec/text/rfc3339.hpp>
#include <millrace/codec/text/text.hpp>
#include <millrace/codec/text/time_spellings.hpp>
#include <millrace/connectors/files/file_input.hpp>
#include <millrace/connectors/files/folders.hpp>
#include <millrace/connectors/files/parquet_library.hpp>
#include <millrace/connectors/schema_registry/avro/avro.hpp>

namespace millrace::detail::sql {
namespace {

constexpr std::size_t sampled_rows = 10'000;
constexpr std::size_t sampled_rows_of_later_files = 100;
constexpr std::size_t sampled_bytes = std::size_t{4} << 20;

// Money is exact in this type, and so is the product of two such numbers. It leaves room for later rows with more
// digits than the sample has.
const DataType inferred_decimal(TypeId::decimal, 18, 6);

class TypeGuesser {
 public:
  explicit TypeGuesser(const TextRules& rules) : rules_(rules) {}

  void add_cell(DataType& type, std::string_view cell) const {
    cell = trimmed(cell);
    // A word such as NA must not turn numbers into text. Without --null, the run stops at it and names that flag.
    if (cell.empty() || type.id == TypeId::string || is_usual_null_word(cell)) return;
    if (loosely_equal(cell, "true") || loosely_equal(cell, "false")) return widen(type, TypeId::boolean);
    const std::optional<Decimal> number = Decimal::parse(cell, rules_.options().decimal_comma ? ',' : '.');
    widen(type, !number ? type_of_text(cell) : is_code(cell) ? TypeId::string : type_of_number(*number));
  }

  void add_json(DataType& type, const Json& value) const {
    if (value.is_null()) return;
    if (value.is_bool()) return widen(type, TypeId::boolean);
    if (value.is_number()) return widen(type, type_of_number(*Decimal::parse(value.scalar_text())));
    if (value.is_string()) {
      const bool is_text = type.id == TypeId::string || Decimal::parse(value.scalar_text());
      return widen(type, is_text ? TypeId::string : type_of_text(value.scalar_text()));
    }
    const TypeId id = value.is_array() ? TypeId::array : TypeId::row;
    if (type.id == TypeId::null) type = id;
    if (type.id != id) return void(type = TypeId::string);
    for (std::size_t index = 0; index < value.size(); ++index) {
      DataType* part = value.is_array() ? &part_named(type, "") : find_field(type, value.names()[index], value.names());
      if (part != nullptr) add_json(*part, value.elements()[index]);
    }
  }

  // Until `completed_guess`, an array or a map has only the part for its elements.
  void add_column(DataType& type, const files::ColumnType& column) const {
    if (column.kind == files::ColumnType::Kind::unknown) return;
    DataType seen = type_of_column(column);
    if (seen.id == TypeId::timestamp && !rules_.options().time_zone.empty()) seen.id = TypeId::timestamp_ltz;
    if (type.id == TypeId::null) type = seen;
    if (!seen.is_nested() || type.id != seen.id) return void(type = common_scalar(type, seen));
    for (std::size_t index = 0; index < column.parts.size(); ++index)
      add_column(seen.id == TypeId::row ? field_for(type, column.names[index], column.names) : part_named(type, ""),
                 column.parts[index]);
  }

  // Widens a type, so that it also holds the values of another guess.
  static void add_guess(DataType& type, const DataType& other) {
    if (type.id == TypeId::null) type = other;
    if (other.id == TypeId::null || type == other) return;
    if (!type.is_nested() || type.id != other.id) return void(type = common_scalar(type, other));
    for (std::size_t index = 0; index < other.parts.size(); ++index) {
      if (DataType* part = find_field(type, other.names[index], other.names)) add_guess(*part, other.parts[index]);
    }
  }

  // Returns the row's field for one of a record's names, and adds it if it is new.
  static DataType& field_for(DataType& row, const std::string& name, std::span<const std::string> all) {
    const std::optional<std::size_t> known = position_of_field(row, name, all);
    return known ? row.parts[*known] : part_named(row, name);
  }

 private:
  static DataType common_scalar(const DataType& one, const DataType& other) {
    return (one.is_nested() || other.is_nested() ? std::nullopt : common_type(one, other)).value_or(TypeId::string);
  }

  static DataType type_of_column(const files::ColumnType& column) {
    using Kind = files::ColumnType::Kind;
    switch (column.kind) {
      case Kind::boolean:
        return TypeId::boolean;
      case Kind::integer:
        return column.is_signed || column.size < 64 ? DataType(TypeId::int64) : DataType(TypeId::decimal, 20);
      case Kind::decimal:
        return column.size <= most_decimal_digits ? DataType(TypeId::decimal, column.size, column.scale)
                                                  : TypeId::string;
      case Kind::real:
        return TypeId::float64;
      case Kind::bytes:
        return TypeId::bytes;
      case Kind::date:
        return TypeId::date;
      case Kind::timestamp:
        return {column.is_local ? TypeId::timestamp : TypeId::timestamp_ltz, most_timestamp_digits};
      case Kind::list:
        return TypeId::array;
      case Kind::map:
        return TypeId::map;
      case Kind::record:
        return TypeId::row;
      default:
        return TypeId::string;
    }
  }

  static DataType& part_named(DataType& type, const std::string& name) {
    const std::size_t index = std::ranges::find(type.names, name) - type.names.begin();
    if (index < type.names.size()) return type.parts[index];
    type.names.push_back(name);
    return type.parts.emplace_back();
  }

  // An object whose names are data could have any number of them.
  static DataType* find_field(DataType& row, const std::string& name, std::span<const std::string> all) {
    constexpr std::size_t most_names = 1000;
    return row.names.size() < most_names || std::ranges::count(row.names, name) > 0 ? &field_for(row, name, all)
                                                                                    : nullptr;
  }

  static void widen(DataType& type, const DataType& seen) {
    if (type == seen) return;
    const std::optional<DataType> common = type.is_nested() ? std::nullopt : common_type(type, seen);
    const bool has_long_integers = type.id == TypeId::decimal && type.scale == 0;
    type = common.value_or(TypeId::string);
    if (type.id == TypeId::decimal && type.scale > 0 && !has_long_integers) type = inferred_decimal;
  }

  static DataType type_of_number(const Decimal& number) {
    const std::optional<Decimal::Floor> digits = number.floor(number.is_plain_integer() ? 0 : 4);
    if (!digits || !digits->is_exact) return TypeId::float64;
    if (!number.is_plain_integer()) return fits_precision(digits->value, 13) ? inferred_decimal : TypeId::float64;
    if (digits->value == static_cast<std::int64_t>(digits->value)) return TypeId::int64;
    return {TypeId::decimal, most_decimal_digits};
  }

  [[nodiscard]] DataType type_of_text(std::string_view text) const try {
    if (text.find_first_of("0123456789") == std::string_view::npos) return TypeId::string;
    const std::optional<SpeltTime> spelt = read_spelt_time(text);
    if (parse_date(text)) return TypeId::date;
    // Another spelling of a date may as well be an id, such as 2024/1/15.
    if (spelt && spelt->is_date && rules_.options().time_format.empty()) return TypeId::string;
    std::int32_t nanos = 0;
    std::ignore = rules_.time(text, 0, &nanos);
    const std::optional<Timestamp> stamp = parse_rfc3339(spelt ? spelt->rfc3339 : text);
    const bool is_instant = (stamp && stamp->has_zone) || !rules_.options().time_zone.empty();
    return {is_instant ? TypeId::timestamp_ltz : TypeId::timestamp, most_timestamp_digits};
  } catch (const BadRecord&) {
    return TypeId::string;
  }

  const TextRules& rules_;
};

// Gives a type to what was only ever null or empty, and makes a map of an object that has too many names for a row.
DataType completed_guess(const DataType& guess) {
  if (!guess.is_nested()) return guess.id == TypeId::null ? TypeId::string : guess;
  if (guess.id == TypeId::row && !guess.parts.empty() && guess.parts.size() <= max_fields) {
    std::vector<DataType> fields;
    fields.reserve(guess.parts.size());
    for (const DataType& part : guess.parts) fields.push_back(completed_guess(part));
    return row_of(guess.names, fields);
  }
  DataType element;
  for (const DataType& part : guess.parts) TypeGuesser::add_guess(element, part);
  element = completed_guess(element);
  return guess.id == TypeId::array ? array_of(element) : map_of(TypeId::string, element);
}

// Returns the field of each column, and adds those that are new.
std::vector<std::size_t> add_header(std::span<const std::string> header, const files::FileSpec& file, DataType& row) {
  // A file without a header, or one that is no table at all, would otherwise add rows of nulls.
  const auto is_known = [&](const std::string& name) {
    const auto is_it = [&](const auto& other) { return loosely_equal(other, name); };
    return std::ranges::any_of(row.names, is_it);
  };
  if (!row.names.empty() && std::ranges::none_of(header, is_known)) {
    throw Error(fmt::format("{} has none of the columns of the files before it; its header starts with {}", file.path,
                            excerpt(header.front())));
  }
  std::vector<std::size_t> fields;
  for (const std::string& name : header) {
    if (std::ranges::count(header, name) > 1)
      throw Error(fmt::format("{} has two columns named {}; rename one", file.path, excerpt(name)));
    const DataType& field = TypeGuesser::field_for(row, name, header);
    fields.push_back(&field - row.parts.data());
  }
  return fields;
}

// Adds a file's columns to the fields of `row`. A record that cannot be read is left for the run to report.
void sample_file(const files::FileSpec& file, std::size_t most_rows, const TextRules& rules, DataType& row) {
  std::error_code unused;
  if (file.inherited || std::filesystem::is_other(file.path, unused))
    throw Error("a pipe can be read only once, so declare its table with CREATE TABLE, and name it with --input");
  const TypeGuesser guesser(rules);
  if (file.format == files::FileFormat::parquet)
    return guesser.add_column(row, files::parquet_library(file).columns_of(file));
  files::FileInput input(rules, SIZE_MAX);
  files::FileSpec own_columns = file;
  own_columns.folder_columns.clear();
  input.add(own_columns);
  input.discover_partitions();
  const SharedFormat format = avro_as_json_format(json_format(type_of<Json>()));
  const std::unique_ptr<Reader> reader = input.open({.schema = dynamic_cast<const SchemaFormat*>(format.get())});
  std::vector<std::size_t> columns;
  Json value;
  std::string first_fault;
  for (std::size_t rows = 0, bytes = 0; rows < most_rows && bytes < sampled_bytes;) {
    const Batch batch = reader->read(std::min<std::size_t>(256, most_rows - rows));
    for (const RawRecord& record : batch.records) {
      ++rows;
      std::string fault(record.damage);
      bytes += record.value.value_or("").size();
      if (record.row != nullptr) {
        if (columns.empty()) columns = add_header(record.row->columns, file, row);
        for (std::size_t cell = 0; cell < columns.size(); ++cell)
          guesser.add_cell(row.parts[columns[cell]], record.row->cells[cell]);
      } else if (record.value && record.damage.empty()) {
        try {
          const auto strict = bare_words_as_nulls(*record.value);
          format->read({strict && input.traits().value_form != Form::bytes ? *strict : *record.value,
                        input.traits().value_form, nullptr, &rules, &record.headers},
                       &value);
          if (value.is_object()) guesser.add_json(row, value);
        } catch (const BadRecord& bad) {
          fault = bad.what();
        }
      }
      if (first_fault.empty() && !fault.empty()) first_fault = fmt::format("{}: {}", reader->locate(record), fault);
    }
    if (batch.state == Batch::State::ended) break;
  }
  if (row.names.empty() && !first_fault.empty())
    throw Error("no record can be read, so there are no columns. " + first_fault);
}

}  // namespace

std::optional<std::size_t> position_of_field(const DataType& row, const std::string& name,
                                             std::span<const std::string> all) {
  auto found = std::ranges::find(row.names, name);
  if (found == row.names.end()) {
    found = std::ranges::find_if(row.names, [&](const std::string& known) {
      return loosely_equal(known, name) && std::ranges::count(all, known) == 0;
    });
  }
  return found != row.names.end() ? std::optional<std::size_t>(found - row.names.begin()) : std::nullopt;
}

void infer_columns(Table& table, const std::string& time_name, const Deployment& deployment) {
  const TextRules rules(deployment.text);
  try {
    DataType row = TypeId::row;
    for (const files::FileSpec& file : files::FileSpec::parse_input(table.topics.front(), table.path)) {
      sample_file(file, row.names.empty() ? sampled_rows : sampled_rows_of_later_files, rules, row);
      for (const auto& [name, value] : file.folder_columns)
        TypeGuesser(rules).add_cell(TypeGuesser::field_for(row, name, {}), value.value_or(""));
    }
    if (row.names.empty())
      throw Error(fmt::format("{} has no row of CSV and no JSON object to take columns from", table.path));
    for (std::size_t index = 0; index < row.names.size(); ++index) {
      DataType type = completed_guess(row.parts[index]);
      if (row.names[index] == time_name && !type.is_timestamp()) {
        const bool is_instant = type.is_number() || !deployment.text.time_zone.empty();
        type = {is_instant ? TypeId::timestamp_ltz : TypeId::timestamp, 3};
      }
      table.columns.push_back({row.names[index], type});
    }
  } catch (const Error& error) {
    table.name.at.fail(error.what());
  }
}

std::string advise_declaring(const Table& table) {
  std::vector<std::string> columns;
  columns.reserve(table.columns.size());
  for (const TableColumn& column : table.columns)
    columns.push_back(fmt::format("`{}` {}", column.name, to_string(column.type)));
  return fmt::format(
      ". The column's type was inferred from the file's first rows. To give it another, change it in this statement, "
      "select from `{0}`, and pass --input {0}={1}: CREATE TABLE `{0}` ({2});",
      table.topics.front(), table.path, fmt::join(columns, ", "));
}

}  // namespace millrace::detail::sql
