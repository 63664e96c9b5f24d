#include <algorithm>

#include <millrace/codec/text/text.hpp>
#include <millrace/connectors/schema_registry/avro/avro.hpp>
#include <millrace/sql/tables/record_fields.hpp>
#include <millrace/sql/types/value_text.hpp>

namespace millrace::detail::sql {

FieldWriter::FieldWriter(const RecordFormat& format, std::vector<RecordField> fields)
    : options_(format), fields_(std::move(fields)) {
  std::vector<Field> described;
  for (const RecordField& field : fields_) {
    append_quoted(field.name, prefixes_.emplace_back());
    prefixes_.back() += ':';
    if (format.kind != RecordFormat::Kind::avro || field.is_only_in_key) continue;
    described.push_back(describe_cell(field.type, field.cell, field.name, Encoding::external));
    external_.resize(std::max(external_.size(), field.cell + 1));
  }
  if (format.kind != RecordFormat::Kind::avro) return;
  // Flink gives its records this name, and a registry compares it.
  const Type& record = describe_fields(Kind::record, std::move(described), "record");
  format_ = avro_format(record, json_format(record), {"org.apache.flink.avro.generated", format.subject});
}

// A file gets JSON with all fields, whatever the format is.
void FieldWriter::write(const Value* row, Form form, std::string& out) {
  if (form != Form::bytes || options_.kind == RecordFormat::Kind::json)
    return write_json(row, form != Form::bytes, out);
  if (options_.kind == RecordFormat::Kind::csv) return write_csv(row, out);
  for (const RecordField& field : fields_) {
    if (field.is_only_in_key) continue;
    if (!format_) return void(out += row[field.cell].is_null ? "" : row[field.cell].text);
    to_external(field.type, external_[field.cell] = row[field.cell]);
  }
  format_->write(external_.data(), form, out);
}

void FieldWriter::write_json(const Value* row, bool has_all, std::string& out) const {
  out += '{';
  for (std::size_t index = 0; index < fields_.size(); ++index) {
    const RecordField& field = fields_[index];
    if (field.is_only_in_key && !has_all) continue;
    append_json_value(field.type, row[field.cell], options_.time_separator, out += prefixes_[index]);
    out += ',';
  }
  close_list('}', out);
}

void FieldWriter::write_csv(const Value* row, std::string& out) const {
  const std::string needs_quotes{options_.csv_delimiter, '"', '\r', '\n'};
  std::string cell;
  for (const RecordField& field : fields_) {
    if (field.is_only_in_key) continue;
    const Value& value = row[field.cell];
    if (value.is_null || field.type.id == TypeId::string) {
      cell = value.is_null ? options_.csv_null : value.text;
    } else {
      append_json_value(field.type, value, ' ', cell.erase());
      if (cell.starts_with('"')) cell = cell.substr(1, cell.size() - 2);
    }
    const bool is_quoted = cell.find_first_of(needs_quotes) != std::string::npos || trimmed(cell) != cell;
    out.append(is_quoted ? 1 : 0, '"');
    for (const char byte : cell) out.append(byte == '"' ? 2 : 1, byte);
    out.append(is_quoted ? 1 : 0, '"') += options_.csv_delimiter;
  }
  out.pop_back();
}

}  // namespace millrace::detail::sql
