#include <millrace/codec/events/debezium_columns.hpp>

#include <algorithm>

#include <fmt/format.h>

#include <millrace/codec/events/logical_types.hpp>
#include <millrace/codec/faults.hpp>
#include <millrace/codec/reflect/field_names.hpp>
#include <millrace/codec/reflect/type.hpp>
#include <millrace/codec/reflect/values.hpp>
#include <millrace/codec/text/columns.hpp>
#include <millrace/codec/text/decimal.hpp>
#include <millrace/codec/text/rfc3339.hpp>
#include <millrace/codec/text/text.hpp>

namespace millrace::detail {
namespace {

constexpr std::string_view send_schemas = "have the connector send schemas, with value.converter.schemas.enable=true";

std::string_view logical_name(const Json* schema) {
  const Json* name = exact_member(schema, "name");
  return name != nullptr ? name->scalar_text() : "";
}

bool is_real_column(const Json* schema) {
  const Json* type = exact_member(schema, "type");
  return type != nullptr && (type->scalar_text() == "double" || type->scalar_text().starts_with("float"));
}

bool looks_like_base64(std::string_view text) {
  constexpr std::string_view alphabet = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/=";
  return !text.empty() && text.size() % 4 == 0 && text.find_first_not_of(alphabet) == std::string_view::npos;
}

// "BOI=" with a scale of 2 is 12.50. Connect's schemas hold the scale in a string.
std::string decimal_in_base64(const Json& bytes, const Json& scale) {
  constexpr int largest_scale = 1000;
  const std::optional<Decimal> given = Decimal::parse(scale.scalar_text());
  const std::optional<Decimal::Floor> places = given ? given->floor() : std::nullopt;
  if (!places || !places->is_exact || places->value > largest_scale || places->value < -largest_scale)
    throw_mismatch("a decimal's scale", scale);
  std::string unscaled;
  read_base64(bytes.as_string(), unscaled);
  const Int128 digits = digits_in(unscaled);
  if (places->value >= 0) return decimal_text(digits, static_cast<int>(places->value));
  return decimal_text(digits, 0).append(digits != 0 ? static_cast<std::size_t>(-places->value) : 0, '0');
}

// Returns the text of a decimal, if the schema or the value itself says that the value is a decimal.
std::optional<std::string> stated_decimal(const Json& value, const Json* schema) {
  // A NUMERIC column without a scale gives each value its own.
  const Json* own_scale = value.size() == 2 ? exact_member(&value, "scale") : nullptr;
  if (const Json* bytes = own_scale != nullptr ? exact_member(&value, "value") : nullptr)
    return decimal_in_base64(*bytes, *own_scale);
  if (logical_name(schema) != connect_decimal) return {};
  if (value.is_number()) return value.text();
  const Json* scale = exact_member(exact_member(schema, "parameters"), "scale");
  if (scale == nullptr) throw BadRecord("its schema says that it is a decimal, but gives no scale");
  return decimal_in_base64(value, *scale);
}

class ColumnWriter {
 public:
  ColumnWriter(ColumnsOf whole, const TextRules& rules, std::string& out)
      : is_document_(whole == ColumnsOf::document), is_key_(whole == ColumnsOf::key), rules_(rules), out_(out) {}

  // `member` is null if the value is not a member of a struct.
  void write(const Type& declared, const Field* member, const Json& value, const Json* schema) {
    const Type& type = without_optional(declared);
    if (value.is_null()) return value.dump(out_);
    if (is_document_ && write_extended(type, member, value)) return;
    switch (type.kind) {
      case Kind::integer:
      case Kind::real:
        return write_number(type, member, value, schema);
      case Kind::string:
        if (is_key_ && value.is_string()) return value.dump(out_);
        if (const std::optional<std::string> text = stated_decimal(value, schema)) return append_quoted(*text, out_);
        return value.dump(out_);
      case Kind::time:
        return value.is_number() ? write_time(type, value, schema) : write_time_text(value);
      case Kind::duration:
        return write_duration(type, value, schema);
      case Kind::record:
      case Kind::map:
      case Kind::list:
      case Kind::set:
        // A database column of type json arrives as a string.
        if (value.is_string()) return write_parts(type, Json::parse(value.scalar_text()), nullptr);
        return write_parts(type, value, schema);
      default:
        return is_document_ ? write_parts(type_of<Json>(), value, nullptr) : value.dump(out_);
    }
  }

 private:
  void write_parts(const Type& type, const Json& value, const Json* schema) {
    if (!value.is_object() && !value.is_array()) return value.dump(out_);
    // Without this limit, a recursive type could keep parsing JSON strings within JSON strings.
    if (++depth_ > max_nesting) throw BadRecord(fmt::format("it is nested deeper than {}", max_nesting));
    out_ += value.is_object() ? '{' : '[';
    for (std::size_t index = 0; index < value.size(); ++index) {
      try {
        write_part(type, value, index, schema);
      } catch (const BadRecord& fault) {
        if (value.is_object()) throw_within(value.names()[index], fault);
        throw_within(index, fault);
      }
      out_ += ',';
    }
    close_list(value.is_object() ? '}' : ']', out_);
    --depth_;
  }

  void write_part(const Type& type, const Json& whole, std::size_t index, const Json* schema) {
    const Json& part = whole.elements()[index];
    const Type& element = type.collection != nullptr ? *type.element : type_of<Json>();
    if (whole.is_array()) return write(element, nullptr, part, exact_member(schema, "items"));
    const std::string& name = whole.names()[index];
    append_quoted(name, out_);
    out_ += ':';
    if (type.kind != Kind::record) {
      const Json* values = exact_member(schema, "values");
      return write(element, nullptr, part, values != nullptr ? values : schema_of_field(schema, name));
    }
    const Field* member = member_for_column(type, whole, name);
    member != nullptr ? write(*member->type, member, part, schema_of_field(schema, name)) : void(out_ += "null");
  }

  // Returns false, and writes nothing, unless the value is one of MongoDB's wrappers, such as {"$numberLong":"7"}.
  bool write_extended(const Type& type, const Field* member, const Json& value) {
    if (!value.is_object() || value.size() == 0 || !value.names().front().starts_with('$')) return false;
    const std::string& name = value.names().front();
    const Json& held = value.elements().front();
    if (name.starts_with("$number")) {
      if (type.kind == Kind::string || !Decimal::parse(held.scalar_text())) {
        held.dump(out_);
      } else if (name == "$numberDecimal" && type.kind == Kind::integer) {
        write_decimal(type, member, held.text());
      } else {
        write(type, member, Json::parse(held.scalar_text()), nullptr);
      }
    } else if (name == "$date") {
      const Json* count = exact_member(&held, "$numberLong");
      const Json time = count != nullptr ? Json::parse(count->scalar_text()) : held;
      time.is_number() && type.kind != Kind::integer ? write_ticks(time.as_integer(), TimeUnit()) : time.dump(out_);
    } else if (name == "$binary" || name == "$oid" || name == "$uuid") {
      const Json* bytes = exact_member(&held, "base64");
      (bytes != nullptr ? *bytes : held).dump(out_);
    } else {
      return false;
    }
    return true;
  }

  void write_number(const Type& type, const Field* member, const Json& value, const Json* schema) {
    if (const std::optional<std::string> text = stated_decimal(value, schema))
      return write_decimal(type, member, *text);
    const std::string_view text = value.scalar_text();
    const std::optional<Decimal> number = Decimal::parse(text);
    const bool is_decimal = type.is_decimal() || (member != nullptr && member->precision != 0);
    const bool may_be_bytes = value.is_string() && schema == nullptr && !is_document_ && looks_like_base64(text);
    if (may_be_bytes && !number && is_decimal)
      return write_decimal(type, member,
                           decimal_in_base64(value, Json(type.is_decimal() ? type.scale : member->scale)));
    if (may_be_bytes && (number ? is_decimal : text != "Infinity")) {
      throw BadRecord(fmt::format(
          "{} may be a decimal in base64, and {}; {}{}", excerpt(text),
          is_decimal ? "may also be one in digits" : "nothing gives its scale",
          is_decimal ? "" : "give the member a rule decimal(member, precision, scale) with the column's scale, or ",
          send_schemas));
    }
    // For a decimal member, a whole number from an integer column holds the digits without the point, as in any other
    // JSON.
    const bool is_text_or_real =
        number && (value.is_string() || (is_decimal && (!number->is_plain_integer() || is_real_column(schema))));
    is_text_or_real ? write_decimal(type, member, text) : value.dump(out_);
  }

  void write_decimal(const Type& type, const Field* member, std::string_view text) {
    const Decimal number = Decimal::read(text, false);
    if (type.kind == Kind::real) {
      out_ += type.size == sizeof(float) ? fmt::to_string(number.to_real<float>())
                                         : fmt::to_string(number.to_real<double>());
      return;
    }
    if (type.is_decimal()) return append_quoted(text, out_);
    const int scale = member != nullptr ? member->scale : 0;
    const std::optional<Decimal::Floor> digits = number.floor(scale);
    if (!digits || !digits->is_exact) {
      throw BadRecord(fmt::format(
          "{} cannot be had with {} digits after the point; give the member a rule decimal(member, precision, scale)",
          excerpt(text), scale));
    }
    out_ += decimal_text(digits->value, 0);
  }

  void write_time(const Type& type, const Json& value, const Json* schema) {
    const std::string_view name = logical_name(schema);
    if (!name.empty()) {
      const std::optional<TimeUnit> unit = unit_of_logical_type(name);
      if (!unit || !unit->is_since_epoch)
        throw BadRecord(fmt::format("expected a date or a timestamp, but its schema has {}", excerpt(name)));
      return write_ticks(value.as_integer(), *unit);
    }
    const TimeUnit own = unit_of_member(type);
    const bool counts_days = own.numerator == 86'400;
    const bool is_stated = states_epoch_unit(rules_);
    if ((counts_days || !is_stated) && is_likely_time(value.as_integer(), own))
      return write_ticks(value.as_integer(), own);
    if (is_stated) return value.dump(out_);
    throw BadRecord(fmt::format(
        "nothing gives the unit of {}, and it is no likely time in the member's own. Declare a DATE as "
        "std::chrono::sys_days and a timestamp as a sys_time of the column's precision, which in PostgreSQL is "
        "microseconds by default; or {}",
        value.scalar_text(), send_schemas));
  }

  // A date as text is 2023-11-14 from Avro, and 2023-11-14Z from Debezium's mode isostring.
  void write_time_text(const Json& value) {
    constexpr std::size_t date_size = 10;
    std::string_view text = value.scalar_text();
    if (text.ends_with('Z')) text.remove_suffix(1);
    if (text.size() != date_size || text[4] != '-' || text[7] != '-') return value.dump(out_);
    append_quoted(fmt::format("{}T00:00:00.000Z", text), out_);
  }

  // Writes a time as RFC 3339, without losing precision.
  void write_ticks(std::int64_t ticks, TimeUnit unit) {
    const Int128 nanos = converted_ticks(ticks, unit, {1, 1'000'000'000});
    const Int128 milliseconds = floor_divide(nanos, 1'000'000);
    if (milliseconds > time_limit.count() || milliseconds < -time_limit.count())
      throw BadRecord("its time is beyond the limit of 2^60 ms");
    append_fine_time(time_at(static_cast<std::int64_t>(milliseconds)),
                     static_cast<std::int32_t>(nanos - milliseconds * 1'000'000), out_ += '"');
    out_ += '"';
  }

  void write_duration(const Type& type, const Json& value, const Json* schema) {
    const std::optional<TimeUnit> unit = unit_of_logical_type(logical_name(schema));
    if (!unit || !value.is_number()) return value.dump(out_);
    if (type.element->kind == Kind::real) {
      const double seconds =
          value.as_double() * static_cast<double>(unit->numerator) / static_cast<double>(unit->denominator);
      Json(seconds * static_cast<double>(type.tick_denominator) / static_cast<double>(type.tick_numerator)).dump(out_);
    } else {
      out_ += decimal_text(converted_ticks(value.as_integer(), *unit, unit_of_member(type)), 0);
    }
  }

  bool is_document_;
  bool is_key_;
  const TextRules& rules_;
  std::string& out_;
  int depth_ = 0;
};

}  // namespace

void append_columns(const Type& type, const Json& value, const Json* schema, ColumnsOf whole, const TextRules& rules,
                    std::string& out) {
  ColumnWriter(whole, rules, out).write(type, nullptr, value, schema);
}

const Field* member_for_column(const Type& record, const Json& row, std::string_view column) {
  const std::vector<Field>& fields = record.layout().fields;
  if (const auto exact = std::ranges::find(fields, column, &Field::name); exact != fields.end()) return &*exact;
  const auto other = std::ranges::find_if(fields, [&](const Field& field) {
    return accepts_name(field, column) && exact_member(&row, field.name) == nullptr;
  });
  return other != fields.end() ? &*other : nullptr;
}

const Json* schema_of_field(const Json* schema, std::string_view name) {
  const Json* fields = exact_member(schema, "fields");
  if (fields == nullptr) return nullptr;
  for (const Json& field : fields->elements()) {
    const Json* own_name = exact_member(&field, "field");
    if (own_name != nullptr && own_name->scalar_text() == name) return &field;
  }
  return nullptr;
}

const Json* exact_member(const Json* object, std::string_view name) {
  if (object == nullptr) return nullptr;
  const auto found = std::ranges::find(object->names(), name);
  return found != object->names().end() ? &object->elements()[found - object->names().begin()] : nullptr;
}

}  // namespace millrace::detail
