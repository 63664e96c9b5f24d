#include <millrace/connectors/parquet/json_cells.hpp>

#include <algorithm>
#include <array>
#include <cmath>

#include <arrow/array.h>
#include <arrow/extension_type.h>
#include <arrow/scalar.h>
#include <arrow/util/float16.h>
#include <fmt/compile.h>

#include <millrace/codec/faults.hpp>
#include <millrace/codec/json/json_writer.hpp>
#include <millrace/codec/reflect/field_names.hpp>
#include <millrace/codec/reflect/values.hpp>
#include <millrace/codec/text/decimal.hpp>
#include <millrace/codec/text/rfc3339.hpp>
#include <millrace/connectors/parquet/status.hpp>

namespace millrace::detail::columnar {
namespace {

// One value of an array.
class CellWriter {
 public:
  CellWriter(const arrow::Array& array, std::int64_t row, Target target, std::string& out)
      : array_(array),
        row_(row),
        target_(target.type != nullptr ? &without_optional(*target.type) : nullptr),
        scale_(target.scale),
        out_(out) {}

  void write() {
    using Id = arrow::Type;
    if (array_.IsNull(row_)) return void(out_ += "null");
    switch (array_.type_id()) {
      case Id::BOOL:
        return void(out_ += as<arrow::BooleanArray>().Value(row_) ? "true" : "false");
      case Id::INT8:
        return integer<std::int8_t>();
      case Id::INT16:
        return integer<std::int16_t>();
      case Id::INT32:
        return integer<std::int32_t>();
      case Id::INT64:
        return integer<std::int64_t>();
      case Id::UINT8:
        return integer<std::uint8_t>();
      case Id::UINT16:
        return integer<std::uint16_t>();
      case Id::UINT32:
        return integer<std::uint32_t>();
      case Id::UINT64:
        return integer<std::uint64_t>();
      case Id::HALF_FLOAT:
        return single(arrow::util::Float16::FromBits(value<std::uint16_t>()).ToFloat());
      case Id::FLOAT:
        return single(value<float>());
      case Id::DOUBLE:
        return append_json_number(value<double>(), out_);
      case Id::DECIMAL32:
        return decimal(value<std::int32_t>());
      case Id::DECIMAL64:
        return decimal(value<std::int64_t>());
      case Id::DECIMAL128:
        return decimal(value<Int128>());
      case Id::DECIMAL256:
        return number(as<arrow::Decimal256Array>().FormatValue(row_));
      case Id::STRING:
        return text(as<arrow::StringArray>().GetView(row_));
      case Id::LARGE_STRING:
        return text(as<arrow::LargeStringArray>().GetView(row_));
      case Id::STRING_VIEW:
        return text(as<arrow::StringViewArray>().GetView(row_));
      case Id::BINARY:
        return bytes(as<arrow::BinaryArray>().GetView(row_));
      case Id::LARGE_BINARY:
        return bytes(as<arrow::LargeBinaryArray>().GetView(row_));
      case Id::BINARY_VIEW:
        return bytes(as<arrow::BinaryViewArray>().GetView(row_));
      case Id::FIXED_SIZE_BINARY:
        return bytes(as<arrow::FixedSizeBinaryArray>().GetView(row_));
      case Id::DATE32:
        return date(std::int64_t{value<std::int32_t>()} * 86'400'000);
      case Id::DATE64:
        return date(value<std::int64_t>());
      case Id::TIMESTAMP:
        return timestamp();
      case Id::DURATION:
        return duration();
      case Id::LIST:
        return list(as<arrow::ListArray>());
      case Id::LARGE_LIST:
        return list(as<arrow::LargeListArray>());
      case Id::FIXED_SIZE_LIST:
        return list(as<arrow::FixedSizeListArray>());
      case Id::LIST_VIEW:
        return list(as<arrow::ListViewArray>());
      case Id::LARGE_LIST_VIEW:
        return list(as<arrow::LargeListViewArray>());
      case Id::MAP:
        return map();
      case Id::STRUCT:
        return record();
      case Id::DICTIONARY:
        return dictionary();
      case Id::EXTENSION:
        return extension();
      default:
        return text(checked(array_.GetScalar(row_))->ToString());
    }
  }

 private:
  template <class Array>
  [[nodiscard]] const Array& as() const {
    return static_cast<const Array&>(array_);
  }
  template <class DataType>
  [[nodiscard]] const DataType& type() const {
    return static_cast<const DataType&>(*array_.type());
  }
  template <class T>
  [[nodiscard]] T value() const {
    return load<T>(array_.data()->buffers[1]->data() + (array_.offset() + row_) * sizeof(T));
  }
  [[nodiscard]] bool wants(Kind kind) const { return target_ != nullptr && target_->kind == kind; }
  [[nodiscard]] Target element() const {
    return {target_ != nullptr && target_->collection != nullptr ? target_->element : nullptr};
  }

  template <class T>
  void integer() {
    fmt::format_to(std::back_inserter(out_), FMT_COMPILE("{}"), value<T>());
  }

  void single(float real) { std::isfinite(real) ? void(out_ += fmt::to_string(real)) : append_json_number(real, out_); }

  // A member with the `decimal` rule takes a JSON number for its digits, and only a string for a number with its point.
  void number(std::string_view digits) { scale_ != 0 ? append_quoted(digits, out_) : void(out_ += digits); }

  void decimal(Int128 digits) {
    std::string spelt;
    append_decimal_text(digits, type<arrow::DecimalType>().scale(), spelt);
    number(spelt);
  }

  void text(std::string_view content) {
    if (!is_utf8(content)) throw BadRecord("the text is not UTF-8");
    append_quoted(content, out_);
  }

  // Older writers do not mark their strings as text.
  void bytes(std::string_view content) {
    if (wants(Kind::string)) return text(content);
    append_base64(content, out_ += '"');
    out_ += '"';
  }

  static Time time_within_limit(Int128 milliseconds) {
    if (milliseconds > time_limit.count() || milliseconds < -time_limit.count())
      throw BadRecord("the time is beyond the limit of 2^60 ms from 1970");
    return time_at(static_cast<std::int64_t>(milliseconds));
  }

  void date(std::int64_t milliseconds) {
    append_time(time_within_limit(milliseconds), out_ += '"');
    out_.erase(out_.rfind('T')) += '"';
  }

  void timestamp() {
    const auto& own = type<arrow::TimestampType>();
    const Int128 nanos = Int128{value<std::int64_t>()} * (1'000'000'000 / ticks_per_second(own.unit()));
    const Int128 milliseconds = floor_divide(nanos, 1'000'000);
    append_fine_time(time_within_limit(milliseconds), static_cast<std::int32_t>(nanos - milliseconds * 1'000'000),
                     out_ += '"');
    if (own.timezone().empty()) out_.pop_back();
    out_ += '"';
  }

  void duration() {
    if (!wants(Kind::duration))
      return append_decimal_text(value<std::int64_t>(), 3 * type<arrow::DurationType>().unit(), out_);
    const Int128 scaled = Int128{value<std::int64_t>()} * target_->tick_denominator;
    const Int128 tick = Int128{ticks_per_second(type<arrow::DurationType>().unit())} * target_->tick_numerator;
    scaled % tick == 0 ? append_decimal_text(scaled / tick, 0, out_)
                       : append_json_number(static_cast<double>(scaled) / static_cast<double>(tick), out_);
  }

  template <class Lists>
  void list(const Lists& lists) {
    out_ += '[';
    for (std::int64_t at = 0; at < lists.value_length(row_); ++at) {
      append_cell(*lists.values(), lists.value_offset(row_) + at, element(), out_);
      out_ += ',';
    }
    close_list(']', out_);
  }

  void map() {
    const auto& maps = as<arrow::MapArray>();
    out_ += '{';
    std::string key;
    for (std::int64_t at = maps.value_offset(row_); at < maps.value_offset(row_ + 1); ++at) {
      append_cell(*maps.keys(), at, {wants(Kind::map) ? target_->key : nullptr}, key.erase());
      key.starts_with('"') ? void(out_ += key) : append_quoted(key, out_);
      append_cell(*maps.items(), at, element(), out_ += ':');
      out_ += ',';
    }
    close_list('}', out_);
  }

  [[nodiscard]] Target member(std::string_view name) const {
    if (!wants(Kind::record)) return element();
    const std::vector<Field>& fields = target_->layout().fields;
    auto field = std::ranges::find(fields, name, &Field::name);
    if (field == fields.end())
      field = std::ranges::find_if(fields, [&](const Field& each) { return accepts_name(each, name); });
    return field != fields.end() ? Target{field->type, field->scale} : Target();
  }

  void record() {
    const auto& records = as<arrow::StructArray>();
    out_ += '{';
    for (int index = 0; index < records.num_fields(); ++index) {
      const std::string& name = records.type()->field(index)->name();
      append_quoted(name, out_);
      within_field(name, [&] { append_cell(*records.field(index), row_, member(name), out_ += ':'); });
      out_ += ',';
    }
    close_list('}', out_);
  }

  void dictionary() {
    const auto& coded = as<arrow::DictionaryArray>();
    const std::int64_t index = coded.GetValueIndex(row_);
    if (index < 0 || index >= coded.dictionary()->length()) throw BadRecord("it is not in its column's dictionary");
    append_cell(*coded.dictionary(), index, {target_, scale_}, out_);
  }

  void extension() {
    const std::string name = type<arrow::ExtensionType>().extension_name();
    const arrow::Array& storage = *as<arrow::ExtensionArray>().storage();
    if (name == "arrow.uuid" && !wants(Kind::bytes)) {
      std::string digits = hex(static_cast<const arrow::FixedSizeBinaryArray&>(storage).GetView(row_));
      for (const std::size_t at : {20, 16, 12, 8}) digits.insert(at, "-");
      return text(digits);
    }
    if (name != "arrow.json" || wants(Kind::string)) return append_cell(storage, row_, {target_, scale_}, out_);
    std::string quoted;
    append_cell(storage, row_, {}, quoted);
    Json::parse(Json::parse(quoted).as_string()).dump(out_);
  }

  const arrow::Array& array_;
  std::int64_t row_;
  const Type* target_;
  int scale_;
  std::string& out_;
};

}  // namespace

void append_cell(const arrow::Array& array, std::int64_t row, Target target, std::string& out) {
  CellWriter(array, row, target, out).write();
}

std::int64_t ticks_per_second(arrow::TimeUnit::type unit) {
  constexpr std::array ticks{1, 1000, 1'000'000, 1'000'000'000};
  return ticks.at(unit);
}

}  // namespace millrace::detail::columnar
