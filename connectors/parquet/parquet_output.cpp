// A file's schema comes before its rows, but some types show only in the values. So the rows wait in a spool, as JSON,
// until the last one has come.
#include <millrace/connectors/parquet/parquet_output.hpp>

#include <algorithm>

#include <arrow/builder.h>
#include <arrow/io/interfaces.h>
#include <arrow/record_batch.h>
#include <fmt/format.h>
#include <parquet/arrow/writer.h>

#include <millrace/codec/binary/wire.hpp>
#include <millrace/codec/faults.hpp>
#include <millrace/codec/json/json_reader.hpp>
#include <millrace/codec/reflect/values.hpp>
#include <millrace/codec/text/decimal.hpp>
#include <millrace/codec/text/rfc3339.hpp>
#include <millrace/codec/text/text.hpp>
#include <millrace/connectors/files/spool.hpp>
#include <millrace/connectors/parquet/column_types.hpp>
#include <millrace/connectors/parquet/status.hpp>
#include <millrace/connectors/parquet/type_inference.hpp>

namespace millrace::detail::columnar {
namespace {

// A row group is built in memory, and ends when it takes this much there.
constexpr std::int64_t row_group_bytes = std::int64_t{16} << 20;

template <class Builder>
Builder& builder_as(arrow::ArrayBuilder& builder) {
  return static_cast<Builder&>(builder);
}

Int128 digits_of(const Json& value, int scale) { return Decimal::parse(value.scalar_text())->floor(scale)->value; }

// Returns the ticks of a time whose fraction has this many digits.
std::int64_t ticks_of(const Json& value, int digits) {
  const std::string_view text = value.scalar_text();
  const std::optional<Timestamp> stamp = parse_rfc3339(text);
  const std::optional<Time> time = stamp ? stamp->time : parse_date(text);
  const Int128 nanos = Int128{millis(time.value_or(Time()))} * 1'000'000 + (stamp ? nanos_past_millis(text) : 0);
  const Int128 ticks = floor_divide(nanos, power_of_ten(9 - digits));
  if (!time || ticks != static_cast<std::int64_t>(ticks)) throw_mismatch("a time that Parquet can hold", value);
  return static_cast<std::int64_t>(ticks);
}

void append_value(const ColumnType& type, const Json& value, arrow::ArrayBuilder& builder);

void append_fields(const ColumnType& type, const Json& value, arrow::ArrayBuilder& builder) {
  static const Json null;
  const std::span<const std::string> names = value.names();
  for (std::size_t index = 0; index < type.parts.size(); ++index) {
    const std::string& name = type.names[index];
    const std::size_t member =
        index < names.size() && names[index] == name ? index : std::ranges::find(names, name) - names.begin();
    within_field(name, [&] {
      append_value(type.parts[index], member < names.size() ? value[member] : null,
                   *builder.child(static_cast<int>(index)));
    });
  }
}

arrow::Status append_integer(const ColumnType& type, Int128 number, arrow::ArrayBuilder& builder) {
  if (type.size <= 32) {
    return type.is_signed ? builder_as<arrow::Int32Builder>(builder).Append(static_cast<std::int32_t>(number))
                          : builder_as<arrow::UInt32Builder>(builder).Append(static_cast<std::uint32_t>(number));
  }
  return type.is_signed ? builder_as<arrow::Int64Builder>(builder).Append(static_cast<std::int64_t>(number))
                        : builder_as<arrow::UInt64Builder>(builder).Append(static_cast<std::uint64_t>(number));
}

arrow::Status append_scalar(const ColumnType& type, const Json& value, arrow::ArrayBuilder& builder) {
  using Column = ColumnType::Kind;
  switch (type.kind) {
    case Column::boolean:
      return builder_as<arrow::BooleanBuilder>(builder).Append(value.as_bool());
    case Column::integer:
      return append_integer(type, digits_of(value, 0), builder);
    case Column::decimal: {
      const Int128 digits = digits_of(value, type.is_unscaled ? 0 : type.scale);
      if (!fits_precision(digits, type.size))
        throw_mismatch(fmt::format("a decimal of at most {} digits", type.size), value);
      return builder_as<arrow::Decimal128Builder>(builder).Append(
          arrow::Decimal128(static_cast<std::int64_t>(digits >> 64), static_cast<std::uint64_t>(digits)));
    }
    case Column::real:
      if (type.size == 64) return builder_as<arrow::DoubleBuilder>(builder).Append(value.as_double());
      return builder_as<arrow::FloatBuilder>(builder).Append(value.is_number()
                                                                 ? Decimal::parse(value.scalar_text())->to_real<float>()
                                                                 : static_cast<float>(value.as_double()));
    case Column::bytes: {
      std::string bytes;
      read_base64(value.scalar_text(), bytes);
      return builder_as<arrow::BinaryBuilder>(builder).Append(bytes);
    }
    case Column::date:
      return builder_as<arrow::Date32Builder>(builder).Append(
          static_cast<std::int32_t>(floor_divide(ticks_of(value, 0), 86'400)));
    case Column::timestamp:
      return builder_as<arrow::TimestampBuilder>(builder).Append(ticks_of(value, type.size));
    case Column::json:
      return builder_as<arrow::StringBuilder>(builder).Append(value.dump());
    default:
      return builder_as<arrow::StringBuilder>(builder).Append(value.scalar_text());
  }
}

// `widen` has made sure that the type holds the value.
void append_value(const ColumnType& type, const Json& value, arrow::ArrayBuilder& builder) {
  if (value.is_null()) return check(builder.AppendNull());
  if (type.kind == ColumnType::Kind::record) {
    check(builder_as<arrow::StructBuilder>(builder).Append());
    append_fields(type, value, builder);
  } else if (type.kind == ColumnType::Kind::list) {
    auto& lists = builder_as<arrow::ListBuilder>(builder);
    check(lists.Append());
    for (const Json& element : value.elements()) append_value(type.parts.front(), element, *lists.value_builder());
  } else if (type.kind == ColumnType::Kind::map) {
    auto& maps = builder_as<arrow::MapBuilder>(builder);
    check(maps.Append());
    for (std::size_t member = 0; member < value.size(); ++member) {
      check(builder_as<arrow::StringBuilder>(*maps.key_builder()).Append(value.names()[member]));
      append_value(type.parts.front(), value[member], *maps.item_builder());
    }
  } else {
    check(append_scalar(type, value, builder));
  }
}

// Arrow does not expect exceptions, so a failure waits here until it has returned.
class OutputStream final : public arrow::io::OutputStream {
 public:
  explicit OutputStream(files::OutputFile& file) : file_(file) {}

  arrow::Status Write(const void* data, std::int64_t size) override try {
    if (!failure_) file_.write({static_cast<const char*>(data), static_cast<std::size_t>(size)});
    written_ += size;
    return arrow::Status::OK();
  } catch (...) {
    failure_ = std::current_exception();
    return arrow::Status::OK();
  }
  [[nodiscard]] arrow::Result<std::int64_t> Tell() const override { return written_; }
  arrow::Status Close() override { return arrow::Status::OK(); }
  [[nodiscard]] bool closed() const override { return false; }

  void throw_failure() const {
    if (failure_) std::rethrow_exception(failure_);
  }

 private:
  files::OutputFile& file_;
  std::int64_t written_ = 0;
  std::exception_ptr failure_;
};

class ParquetOutput final : public files::FileOutput {
 public:
  ParquetOutput(files::OutputFile& file, const TopicSchemas& topic, bool is_table) : file_(file), is_table_(is_table) {
    const auto declared = [](const FormatTraits& format) {
      return format.writes != nullptr ? column_type_of(*format.writes) : ColumnType();
    };
    type_ = declared(topic.value_traits);
    if (!is_table) return;
    type_ = {.kind = ColumnType::Kind::record,
             .parts = {declared(topic.key_traits), type_, {ColumnType::Kind::boolean}},
             .names = {"key", "value", "deleted"}};
  }

  [[nodiscard]] Traits traits() const override { return {.key_form = Form::json, .value_form = Form::json}; }

  void write(const OutRecord& record) override try {
    std::string row(record.value.value_or(record.tombstone_json));
    if (is_table_)
      row = fmt::format(R"({{"key":{},"value":{},"deleted":{}}})", record.key.value_or("null"), row, !record.value);
    read_json(row, value_);
    widen(type_, value_);
    wire::append_bytes(row, entry_.erase());
    spool_.append(0, entry_);
  } catch (const BadRecord& bad) {
    throw Error(fmt::format("cannot write a row of {}: {}; write JSON Lines instead", file_.name(), bad.what()));
  }

  void complete() override try {
    spool_.seal();
    finish(type_);
    // A value that is not an object goes in a column of its own.
    const bool is_wrapped = type_.kind != ColumnType::Kind::record;
    if (is_wrapped) type_ = {.kind = ColumnType::Kind::record, .parts = {type_}, .names = {"value"}};
    write_rows(is_wrapped);
  } catch (const BadRecord& bad) {
    throw Error(fmt::format("cannot write a row of {}: {}; write JSON Lines instead", file_.name(), bad.what()));
  } catch (const parquet::ParquetException& error) {
    throw Error(fmt::format("cannot write {}: {}", file_.name(), error.what()));
  }

 private:
  void write_rows(bool is_wrapped) {
    arrow::MemoryPool* const pool = arrow::system_memory_pool();
    arrow::ProxyMemoryPool group_pool(pool);
    const std::shared_ptr<arrow::DataType> marked = arrow_type_of(type_, true);
    const auto stream = std::make_shared<OutputStream>(file_);
    const auto properties = parquet::WriterProperties::Builder()
                                .memory_pool(pool)
                                ->compression(arrow::Compression::SNAPPY)
                                ->enable_page_checksum()
                                ->build();
    const auto writer =
        checked(parquet::arrow::FileWriter::Open(arrow::Schema(marked->fields()), pool, stream, properties));
    const std::unique_ptr<arrow::ArrayBuilder> builder =
        checked(arrow::MakeBuilder(arrow_type_of(type_, false), &group_pool));
    const auto write_group = [&] {
      const std::shared_ptr<arrow::Array> rows = checked(checked(builder->Finish())->View(marked));
      columnar::check(writer->NewBufferedRowGroup());
      columnar::check(writer->WriteRecordBatch(*checked(arrow::RecordBatch::FromStructArray(rows))));
      stream->throw_failure();
    };

    files::Spool::Cursor cursor(spool_, 0);
    for (wire::Reader block(cursor.next()); !block.done(); block = wire::Reader(cursor.next())) {
      while (!block.done()) {
        read_json(block.bytes(), value_);
        columnar::check(builder_as<arrow::StructBuilder>(*builder).Append());
        is_wrapped ? append_value(type_.parts.front(), value_, *builder->child(0))
                   : append_fields(type_, value_, *builder);
        if (group_pool.bytes_allocated() >= row_group_bytes) write_group();
      }
    }
    if (builder->length() > 0) write_group();
    columnar::check(writer->Close());
    stream->throw_failure();
  }

  files::OutputFile& file_;
  bool is_table_;
  ColumnType type_;
  files::Spool spool_;
  Json value_;
  std::string entry_;
};

}  // namespace

std::unique_ptr<files::FileOutput> create_output(files::OutputFile& file, const TopicSchemas& topic, bool is_table) {
  return std::make_unique<ParquetOutput>(file, topic, is_table);
}

}  // namespace millrace::detail::columnar
