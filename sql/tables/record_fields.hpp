#pragma once

#include <string>
#include <vector>

#include <millrace/codec/format.hpp>
#include <millrace/sql/tables/table.hpp>
#include <millrace/sql/types/descriptors.hpp>

namespace millrace::detail::sql {

/// One field of a record's key or value.
struct RecordField {
  std::string name;
  DataType type;
  /// Where a row has it.
  std::size_t cell = 0;
  /// A field that is not used is not decoded. It only keeps its place in a line of CSV.
  bool is_used = true;
  /// The key has it, and a value on a topic does not.
  bool is_only_in_key = false;
};

/// These return the fields of a table's keys and values. Their cells are the numbers of their columns.
[[nodiscard]] std::vector<RecordField> key_fields_of(const Table& table);
[[nodiscard]] std::vector<RecordField> value_fields_of(const Table& table);

/// Reads a key or a value into the cells of a row. Each decoder needs a copy of its own.
class FieldReader {
 public:
  /// Throws `SetupError`.
  FieldReader(const RecordFormat& format, std::vector<RecordField> fields, Encoding encoding, bool may_be_avro_file);

  /// Throws `BadRecord`.
  void read(const Payload& payload, Value* row);

  [[nodiscard]] const SharedFormat& format() const { return format_; }

 private:
  void read_cells(std::span<const std::string_view> cells, const Payload& payload, Value* row) const;
  void clear_key_fields(Value* row) const;
  void find_columns(std::span<const std::string> header);
  void read_line(const Payload& payload, Value* row);

  RecordFormat options_;
  std::vector<RecordField> fields_;
  /// The files of an inferred table need not all have the same columns.
  bool is_inferred_;
  /// The used fields, as `format_` has them.
  const Type* record_;
  SharedFormat format_;
  /// The fields that need `from_external`.
  std::vector<RecordField> converted_;
  /// The position in a line of CSV of each used field.
  std::vector<std::size_t> columns_;
  const std::string* header_ = nullptr;
};

/// Writes cells of a row as a key or a value. Each sink needs a copy of its own.
class FieldWriter {
 public:
  /// Throws `SetupError`.
  FieldWriter(const RecordFormat& format, std::vector<RecordField> fields);

  void write(const Value* row, Form form, std::string& out);

  /// Null unless the format has a schema.
  [[nodiscard]] const SharedFormat& format() const { return format_; }

 private:
  void write_json(const Value* row, bool has_all, std::string& out) const;
  void write_csv(const Value* row, std::string& out) const;

  RecordFormat options_;
  std::vector<RecordField> fields_;
  /// The text before each field's value in JSON.
  std::vector<std::string> prefixes_;
  SharedFormat format_;
  Row external_;
};

}  // namespace millrace::detail::sql
