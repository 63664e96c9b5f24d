#include <millrace/sql/tables/row_decoder.hpp>

#include <algorithm>

#include <fmt/format.h>

#include <millrace/codec/events/change.hpp>
#include <millrace/sql/expressions/evaluator.hpp>
#include <millrace/sql/tables/inference.hpp>
#include <millrace/sql/tables/new_field_check.hpp>
#include <millrace/sql/tables/record_fields.hpp>
#include <millrace/sql/types/calendar.hpp>

namespace millrace::detail::sql {
namespace {

// What `change_format` reads. The rows have only the used columns.
struct DebeziumChange {
  ChangeKind op{};
  Value before;
  Value after;
  Time time;
  std::string table;
  std::vector<std::string> unavailable;
};

const Type& describe_change(const DataType& row) {
  const DebeziumChange sample;
  const auto row_field = [&](const Value& member, std::string_view name) {
    const std::ptrdiff_t offset = reinterpret_cast<const char*>(&member) - reinterpret_cast<const char*>(&sample);
    return Field{
        .name = name, .type = &describe_value(row, Encoding::external), .offset = static_cast<std::size_t>(offset)};
  };
  return describe_fields(Kind::record,
                         {field_at(sample, sample.op, "op"), row_field(sample.before, "before"),
                          row_field(sample.after, "after"), field_at(sample, sample.time, "time"),
                          field_at(sample, sample.table, "table"), field_at(sample, sample.unavailable, "unavailable")},
                         "Change");
}

void to_local_times(const DataType& type, Value& value, Zone zone) {
  if (value.is_null) return;
  if (type.id == TypeId::timestamp) value.integer = to_local(value.integer, zone);
  if (!type.is_nested()) return;
  for (std::size_t index = 0; Value& item : value.mutable_items())
    to_local_times(type.parts[index++ % type.parts.size()], item, zone);
}

// Everything that the decoders of one table are made from.
struct Decoding {
  Table table;
  std::vector<RecordField> fields;
  FieldReader values;
  std::optional<FieldReader> keys;
  /// Null unless the records are Debezium's.
  SharedFormat changes;
  /// The used columns that are metadata, that must not be null, and that have times without a zone.
  std::vector<std::size_t> metadata;
  std::vector<std::size_t> required;
  std::vector<std::size_t> local_times;
  /// The zone of --time-zone, in which the formats have read those times.
  Zone zone = nullptr;
  std::optional<std::size_t> time_column;
  std::optional<NewFieldCheck> new_fields;
};

class RowDecoder final : public Decoder {
 public:
  RowDecoder(Decoding decoding, std::size_t capacity)
      : decoding_(std::move(decoding)),
        table_(decoding_.table),
        width_(table_.columns.size()),
        stride_(table_.is_updated() ? 2 * width_ + 2 : width_),
        cells_(capacity * stride_) {}

  void decode(const Payload* key, const Payload* value, std::size_t index, Decoded& decoded) override {
    Value* const row = &cells_[index * stride_];
    if (value == nullptr) {
      if (table_.connector == Connector::upsert_kafka) decode_tombstone(key, row, decoded);
      return;
    }
    if (decoding_.changes) return decode_change(*value, row, decoded);
    try {
      decoding_.values.read(*value, row);
    } catch (const BadHeader&) {
      throw;
    } catch (const BadRecord& bad) {
      if (!table_.is_inferred || bad.field().empty()) throw;
      throw BadRecord(bad.field(), bad.cause() + advise_declaring(table_));
    }
    if (decoding_.new_fields && value->form != Form::row && value->typed == nullptr)
      decoding_.new_fields->check(value->bytes, rules_or_default(value->rules));
    if (key != nullptr && !table_.value_has_key_columns) read_key(*key, row);
    complete(*value, row, decoded);
    decoded.key = decoded.value = row;
    if (table_.is_updated()) take_key(row, decoded);
  }

 private:
  void read_key(const Payload& key, Value* row) try {
    if (decoding_.keys) decoding_.keys->read(key, row);
  } catch (const BadRecord& bad) {
    throw BadRecord(fmt::format("its key cannot be read: {}", bad.what()));
  }

  // The key's cells follow the row's.
  void take_key(Value* row, Decoded& decoded) const {
    Value* cell = row + width_;
    decoded.key = cell;
    decoded.has_key = true;
    for (const std::size_t column : table_.primary_key) *cell++ = row[column];
  }

  void decode_tombstone(const Payload* key, Value* row, Decoded& decoded) {
    if (key == nullptr) throw BadRecord("it has neither a key nor a value, so it cannot delete a row");
    read_key(*key, row);
    take_deleted_key(row, decoded);
  }

  void take_deleted_key(Value* row, Decoded& decoded) const {
    for (const std::size_t column : table_.primary_key) {
      require(row, column);
      to_local_times(table_.columns[column].type, row[column], decoding_.zone);
    }
    take_key(row, decoded);
  }

  void require(const Value* row, std::size_t column) const {
    if (row[column].is_null)
      throw BadRecord(table_.columns[column].name, "it is null or missing, and the column is NOT NULL");
  }

  void complete(const Payload& payload, Value* row, Decoded& decoded) {
    for (const std::size_t column : decoding_.local_times)
      to_local_times(table_.columns[column].type, row[column], decoding_.zone);
    for (const std::size_t column : decoding_.metadata)
      read_metadata(*table_.columns[column].metadata, payload, row[column]);
    for (const std::size_t column : decoding_.required) require(row, column);
    if (decoding_.time_column) decoded.time = time_of(row);
  }

  Time time_of(Value* row) {
    const TableColumn& column = table_.columns[*decoding_.time_column];
    Value& time = row[*decoding_.time_column];
    try {
      if (column.computed) time = evaluator_.evaluate_row(*column.computed, row);
    } catch (const Error& error) {
      throw BadRecord(column.name, error.what());
    }
    if (time.is_null) throw BadRecord(column.name, "it is null or missing, and the event time is taken from it");
    return time_at(floor_div(time.integer, 1000));
  }

  // The record's place is not known here. A step after the source fills that in.
  void read_metadata(Metadata metadata, const Payload& payload, Value& cell) const {
    if (metadata == Metadata::change_table) return void(cell = Value::of_text(change_.table));
    if (metadata == Metadata::headers) {
      cell = Value::of_integer(0);
      for (const Header& header : payload.headers->all()) {
        cell.mutable_items().push_back(Value::of_text(std::string(header.name)));
        cell.mutable_items().push_back(header.value ? Value::of_text(std::string(*header.value)) : Value());
      }
      return;
    }
    const Time* time = metadata == Metadata::change_time ? &change_.time : payload.timestamp;
    cell.is_null =
        time == nullptr || *time == time_before_all || __builtin_mul_overflow(millis(*time), 1000, &cell.integer);
  }

  // Returns false if the change does not have that row.
  bool take_row(Value& changed, Value* row) const {
    for (std::size_t index = 0; const RecordField& field : decoding_.fields) {
      if (field.is_used && !changed.is_null) from_external(field.type, row[field.cell] = changed.items()[index++]);
    }
    return !changed.is_null;
  }

  void decode_change(const Payload& payload, Value* row, Decoded& decoded) {
    decoding_.changes->read(payload, &change_);
    if (change_.op == ChangeKind::tombstone) return;
    if (change_.op == ChangeKind::truncate) throw BadRecord("it truncates the table, which a query cannot follow");
    const bool has_key = !table_.primary_key.empty();
    for (const std::string& name : change_.unavailable) {
      if (!has_key || !name.starts_with("before."))
        throw BadRecord(name,
                        "the database has not logged this value; set the table's REPLICA IDENTITY to FULL, and "
                        "have Debezium select unchanged large values again");
    }
    if (change_.before.is_null && (change_.op == ChangeKind::remove || (!has_key && change_.op == ChangeKind::update)))
      throw BadRecord("before", "the old row is missing; declare a PRIMARY KEY, or set the REPLICA IDENTITY to FULL");
    has_key ? decode_keyed_change(payload, row, decoded) : decode_change_pair(payload, row, decoded);
  }

  void decode_keyed_change(const Payload& payload, Value* row, Decoded& decoded) {
    const bool has_old_row = take_row(change_.before, row);
    if (has_old_row) take_key(row, decoded);
    if (!take_row(change_.after, row)) {
      take_deleted_key(row, decoded);
      if (change_.time != time_before_all) decoded.time = change_.time;
      return;
    }
    for (const Value* old = row + width_; const std::size_t column : table_.primary_key) {
      if (has_old_row && !old->is_null && compare(table_.columns[column].type, *old, row[column]) != 0)
        throw BadRecord(table_.columns[column].name, "an update changes it, so it is not the database's primary key");
      ++old;
    }
    complete(payload, row, decoded);
    decoded.value = row;
    take_key(row, decoded);
  }

  void decode_change_pair(const Payload& payload, Value* row, Decoded& decoded) {
    for (Value* cells = row; Value* changed : {&change_.before, &change_.after}) {
      cells[width_] = Value::of_boolean(take_row(*changed, cells));
      if (cells[width_].boolean) complete(payload, cells, decoded);
      cells += width_ + 1;
    }
    decoded.key = decoded.value = row;
  }

  Decoding decoding_;
  const Table& table_;
  std::size_t width_;
  std::size_t stride_;
  Row cells_;
  Evaluator evaluator_;
  DebeziumChange change_;
};

std::vector<RecordField> with_use(std::vector<RecordField> fields, const ColumnSet& used) {
  for (RecordField& field : fields) field.is_used = used[field.cell];
  return fields;
}

SharedFormat change_format_for(std::vector<RecordField>& fields) {
  if (std::ranges::none_of(fields, &RecordField::is_used)) fields.front().is_used = true;
  std::vector<std::string> names;
  std::vector<DataType> types;
  for (const RecordField& field : fields) {
    if (!field.is_used) continue;
    names.push_back(field.name);
    types.push_back(field.type);
  }
  return change_format(describe_change(row_of(names, types)));
}

}  // namespace

DataType type_of_metadata(Metadata metadata) {
  if (metadata == Metadata::headers) return map_of(TypeId::string, TypeId::bytes);
  if (metadata == Metadata::timestamp || metadata == Metadata::change_time) return {TypeId::timestamp_ltz, 3};
  return metadata == Metadata::partition ? TypeId::int32
         : metadata == Metadata::offset  ? TypeId::int64
                                         : TypeId::string;
}

void set_row_decoder(SourceNode& source, const Table& table, const ColumnSet& used,
                     std::optional<std::size_t> time_column, const Deployment& deployment) {
  const Encoding encoding = table.is_inferred ? Encoding::exact : Encoding::external;
  const std::vector<RecordField> fields = with_use(value_fields_of(table), used);
  const bool may_be_avro_file = deployment.avro_inputs.contains(source.topic);
  Decoding decoding{.table = table,
                    .fields = fields,
                    .values = FieldReader(table.value_format, fields, encoding, may_be_avro_file),
                    .time_column = time_column};
  if (!table.key_columns.empty())
    decoding.keys.emplace(table.key_format, with_use(key_fields_of(table), used), encoding, false);
  if (table.value_format.kind == RecordFormat::Kind::debezium) decoding.changes = change_format_for(decoding.fields);
  if (!deployment.text.time_zone.empty()) decoding.zone = zone_named(deployment.text.time_zone);
  if (table.is_inferred && !may_be_avro_file) decoding.new_fields = NewFieldCheck::make(table);

  const bool needs_all_columns = table.connector == Connector::filesystem;
  source.columns.clear();
  for (std::size_t index = 0; index < table.columns.size(); ++index) {
    const TableColumn& column = table.columns[index];
    if (column.is_physical() && (used[index] || needs_all_columns)) source.columns.push_back(column.name);
    if (!used[index] || column.computed) continue;
    if (column.metadata) decoding.metadata.push_back(index);
    if (column.is_required && column.is_physical()) decoding.required.push_back(index);
    if (column.is_physical() && column.type.contains(TypeId::timestamp) && decoding.zone != nullptr)
      decoding.local_times.push_back(index);
  }
  source.time_from_payload = time_column && table.columns[*time_column].metadata != Metadata::timestamp;
  source.schemas = {decoding.keys ? decoding.keys->format() : nullptr, decoding.values.format()};
  const RecordFormat::Kind kind = table.value_format.kind;
  if (kind == RecordFormat::Kind::debezium || kind == RecordFormat::Kind::raw) {
    source.schemas.value_traits = {};
  } else if (time_column && table.columns[*time_column].is_physical()) {
    source.schemas.value_traits.time_path = table.columns[*time_column].name;
  }
  source.make_decoder = [decoding](std::size_t capacity) { return std::make_unique<RowDecoder>(decoding, capacity); };
}

}  // namespace millrace::detail::sql
