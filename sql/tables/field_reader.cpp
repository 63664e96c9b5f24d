#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <millrace/codec/faults.hpp>
#include <millrace/codec/json/json_reader.hpp>
#include <millrace/codec/json/json_shape.hpp>
#include <millrace/codec/json/json_writer.hpp>
#include <millrace/codec/text/scalar_reader.hpp>
#include <millrace/codec/text/text.hpp>
#include <millrace/connectors/files/csv_cells.hpp>
#include <millrace/connectors/schema_registry/avro/avro.hpp>
#include <millrace/sql/tables/inference.hpp>
#include <millrace/sql/tables/record_fields.hpp>

namespace millrace::detail::sql {
namespace {

// Unlike the JSON of a struct, this accepts a record that has none of the fields, since a query may use only one of
// them.
class JsonFields final : public Format {
 public:
  explicit JsonFields(const Type& record) : record_(record) {}

  void read(const Payload& payload, void* into) const override {
    const TextRules& rules = rules_or_default(payload.rules);
    if (payload.typed == nullptr) return read_json_by_shape(record_, payload.bytes, rules, into);
    read_typed_row(record_, *payload.typed, rules, into);
  }
  [[nodiscard]] FormatTraits traits() const override { return {.reads = &record_}; }
  void write(const void* value, Form /*form*/, std::string& out) const override { append_json(record_, value, out); }

 private:
  const Type& record_;
};

}  // namespace

FieldReader::FieldReader(const RecordFormat& format, std::vector<RecordField> fields, Encoding encoding,
                         bool may_be_avro_file)
    : options_(format), fields_(std::move(fields)), is_inferred_(encoding == Encoding::exact) {
  std::vector<Field> used;
  for (const RecordField& field : fields_) {
    if (!field.is_used) continue;
    used.push_back(describe_cell(field.type, field.cell, field.name, encoding));
    if (differs_externally(field.type)) converted_.push_back(field);
  }
  record_ = &describe_fields(Kind::record, std::move(used));
  format_ = std::make_shared<JsonFields>(*record_);
  if (format.kind == RecordFormat::Kind::avro) {
    format_ = avro_format(*record_, format_, {.subject = format.subject});
  } else if (may_be_avro_file) {
    format_ = avro_as_json_format(format_);
    options_.kind = RecordFormat::Kind::json;
  }
}

void FieldReader::read(const Payload& payload, Value* row) {
  if (payload.form == Form::row) {
    if (header_ != payload.row->columns.data()) find_columns(payload.row->columns);
    read_cells(payload.row->cells, payload, row);
  } else if (options_.kind == RecordFormat::Kind::csv && payload.form == Form::bytes) {
    read_line(payload, row);
    clear_key_fields(row);
  } else if (options_.kind == RecordFormat::Kind::raw &&
             (payload.form == Form::bytes || !payload.bytes.starts_with('{'))) {
    const RecordField& only = *std::ranges::find(fields_, false, &RecordField::is_only_in_key);
    row[only.cell].is_null = false;
    static const SharedFormat text = default_format(type_of<std::string>());
    text->read(payload, &row[only.cell].text);
    return clear_key_fields(row);
  } else {
    format_->read(payload, row);
  }
  for (const RecordField& field : converted_) from_external(field.type, row[field.cell]);
}

// They stay null if the record has no key.
void FieldReader::clear_key_fields(Value* row) const {
  for (const RecordField& field : fields_) row[field.cell].is_null |= field.is_only_in_key;
}

void FieldReader::find_columns(std::span<const std::string> header) {
  columns_.clear();
  for (const Field& field : record_->layout().fields) {
    auto column = std::ranges::find(header, field.name);
    if (column == header.end())
      column = std::ranges::find_if(header, [&](const std::string& name) { return loosely_equal(name, field.name); });
    if (column == header.end() && !is_inferred_) {
      throw BadHeader(std::string(field.name), "the header has no such column" + suggest(field.name, header));
    }
    columns_.push_back(column - header.begin());
  }
  header_ = header.data();
}

// An empty cell is null. But as in Flink, it is an empty string in a STRING of a table that is declared as CSV.
void FieldReader::read_cells(std::span<const std::string_view> cells, const Payload& payload, Value* row) const {
  const TextRules& rules = rules_or_default(payload.rules);
  const bool keeps_empty_strings = options_.kind == RecordFormat::Kind::csv;
  for (auto column = columns_.begin(); const Field& field : record_->layout().fields) {
    const std::string_view cell = *column < cells.size() ? cells[*column] : std::string_view();
    ++column;
    const Type& type = *field.type->element;
    auto& value = as<Value>(field.in(row));
    value.is_null = type.kind == Kind::string ? cell.empty() && !keeps_empty_strings : trimmed(cell).empty();
    value.is_null |= !options_.csv_null.empty() && cell == options_.csv_null;
    if (value.is_null) continue;
    if (type.kind == Kind::string) {
      assign_text(cell, value.text);
    } else if (is_inferred_ && (type.kind == Kind::integer || type.kind == Kind::real) && is_code(trimmed(cell))) {
      throw BadRecord(std::string(field.name),
                      fmt::format("{} would lose its first character as a number", excerpt(cell)));
    } else {
      within_field(field.name, [&] { read_text(type, cell, rules, field.type->choice->select(&value, 1)); });
    }
  }
}

void FieldReader::read_line(const Payload& payload, Value* row) {
  thread_local files::CsvCells splitter;
  thread_local BatchMemory memory;
  memory.clear();
  std::string_view line = payload.bytes;
  while (line.ends_with('\n') || line.ends_with('\r')) line.remove_suffix(1);
  if (!is_utf8(line)) throw BadRecord("the line of CSV is not UTF-8 text");
  if (splitter.split(line, {options_.csv_delimiter}, memory) != files::CsvCells::Outcome::whole)
    throw BadRecord("a quoted cell does not end properly; write a quote inside a quoted cell as two quotes");
  const auto width = static_cast<std::size_t>(std::ranges::count(fields_, false, &RecordField::is_only_in_key));
  if (splitter.cells().size() != width)
    throw BadRecord(fmt::format("the line has {} cells, and the table has {} columns", splitter.cells().size(), width));
  thread_local std::vector<std::string_view> cells;
  cells.clear();
  for (auto next = splitter.cells().begin(); const RecordField& field : fields_) {
    const std::string_view cell = field.is_only_in_key ? "" : *next++;
    if (field.is_used) cells.push_back(cell);
  }
  while (columns_.size() < cells.size()) columns_.push_back(columns_.size());
  read_cells(cells, payload, row);
}

}  // namespace millrace::detail::sql
