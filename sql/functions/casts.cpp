#include <millrace/sql/functions/casts.hpp>

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include <millrace/codec/json/non_finite.hpp>
#include <millrace/codec/text/text.hpp>
#include <millrace/sql/functions/function.hpp>
#include <millrace/sql/types/decimals.hpp>
#include <millrace/sql/types/value_text.hpp>

namespace millrace::detail::sql {
namespace {

// Converts a value that is not null. An empty function stands for a cast that does not exist.
using Conversion = std::function<void(const Value& from, Value& to)>;

Conversion conversion(const DataType& from, const DataType& to, Zone zone);

[[noreturn]] void throw_not_a(const DataType& type, std::string_view text) {
  const std::string name = to_string(type);
  throw Error(fmt::format("{} is not {} {}", excerpt(text), name.starts_with("INT") ? "an" : "a", name));
}

double fitted_real(double number, const DataType& type) {
  if (type.id == TypeId::float64) return number;
  if (std::isfinite(number) && std::isinf(static_cast<float>(number))) throw_overflow(type);
  return static_cast<float>(number);
}

Conversion to_integer(const DataType& from, const DataType& to) {
  if (from.is_integer()) return [to](const Value& in, Value& out) { out.integer = checked_integer(in.integer, to); };
  if (from.id == TypeId::decimal) {
    return [to, unit = power_of_ten(from.scale)](const Value& in, Value& out) {
      out.integer = checked_integer(in.decimal / unit, to);
    };
  }
  return [to](const Value& in, Value& out) {
    if (std::isnan(in.real) || std::abs(in.real) > 1e19) throw_overflow(to);
    out.integer = checked_integer(static_cast<Int128>(in.real), to);
  };
}

Conversion between_numbers(const DataType& from, const DataType& to) {
  if (to.is_integer()) return to_integer(from, to);
  return [from, to](const Value& in, Value& out) {
    const Scaled exact{from.is_integer() ? in.integer : in.decimal, from.scale};
    if (to.id == TypeId::decimal) {
      out.decimal = from.is_real() ? real_to_decimal(in.real, to) : rescale(exact, to);
    } else {
      out.real = fitted_real(from.is_real()      ? in.real
                             : from.is_integer() ? static_cast<double>(in.integer)
                                                 : decimal_to_real(exact),
                             to);
    }
  };
}

// As in Flink, a fraction is dropped from an integer, and an exponent is refused there.
void parse_number(std::string_view text, const DataType& to, Value& out) {
  if (const auto named = to.is_real() ? non_finite_named(text) : std::nullopt) return void(out.real = *named);
  const std::optional<Decimal> number = Decimal::parse(text);
  if (!number || (to.is_integer() && text.find_first_of("eE") != std::string_view::npos)) throw_not_a(to, text);
  if (to.is_real()) return void(out.real = fitted_real(number->to_real<double>(), to));
  if (to.id == TypeId::decimal) {
    const std::optional<Int128> digits = number->rounded(to.scale);
    if (!digits) throw_overflow(to);
    out.decimal = rescale({*digits, to.scale}, to);
    return;
  }
  const std::optional<Decimal::Floor> whole = number->floor();
  if (!whole) throw_overflow(to);
  out.integer = checked_integer(whole->value + (whole->value < 0 && !whole->is_exact ? 1 : 0), to);
}

bool parse_boolean(std::string_view text) {
  const auto is_text = [&](std::string_view word) { return loosely_equal(word, text); };
  if (std::ranges::any_of(std::array{"true", "t", "yes", "y", "1"}, is_text)) return true;
  if (std::ranges::any_of(std::array{"false", "f", "no", "n", "0"}, is_text)) return false;
  throw_not_a(TypeId::boolean, text);
}

std::int64_t from_local_time(std::int64_t local, const DataType& to, Zone zone) {
  if (to.id == TypeId::date) return floor_div(local, micros_per_day);
  return truncate_timestamp(to.id == TypeId::timestamp_ltz ? to_instant(local, zone) : local, to.precision);
}

Conversion from_string(const DataType& to, Zone zone) {
  if (to.id == TypeId::bytes) return [](const Value& in, Value& out) { out.text = in.text; };
  if (to.id == TypeId::boolean) return [](const Value& in, Value& out) { out.boolean = parse_boolean(in.text); };
  if (to.is_number()) return [to](const Value& in, Value& out) { parse_number(trimmed(in.text), to, out); };
  if (!to.is_date_or_timestamp()) return {};
  return [to, zone](const Value& in, Value& out) {
    const std::optional<std::int64_t> local = parse_timestamp(in.text);
    if (!local) throw_not_a(to, in.text);
    out.integer = from_local_time(*local, to, zone);
  };
}

Conversion between_times(const DataType& from, const DataType& to, Zone zone) {
  if (from.id == to.id) zone = nullptr;
  return [id = from.id, to, zone](const Value& in, Value& out) {
    const std::int64_t local = id == TypeId::date        ? checked_timestamp(Int128{in.integer} * micros_per_day)
                               : id == TypeId::timestamp ? in.integer
                                                         : to_local(in.integer, zone);
    out.integer = from_local_time(local, to, zone);
  };
}

Conversion between_nested(const DataType& from, const DataType& to, Zone zone) {
  if (from.id != to.id || from.parts.size() != to.parts.size()) return {};
  std::vector<Conversion> parts;
  for (std::size_t index = 0; index < from.parts.size(); ++index) {
    if (!parts.emplace_back(conversion(from.parts[index], to.parts[index], zone))) return {};
  }
  return [parts](const Value& in, Value& out) {
    std::vector<Value>& items = out.mutable_items();
    items.resize(in.items().size());
    for (std::size_t index = 0; index < items.size(); ++index) {
      items[index].is_null = in.items()[index].is_null;
      if (!items[index].is_null) parts[index % parts.size()](in.items()[index], items[index]);
    }
  };
}

Conversion conversion(const DataType& from, const DataType& to, Zone zone) {
  if (from == to || from.id == TypeId::null) return [](const Value& in, Value& out) { out = in; };
  if (from.id == TypeId::bytes && to.id == TypeId::string)
    return [](const Value& in, Value& out) { out.text = as_utf8(in.text); };
  if (to.id == TypeId::string)
    return [from, zone](const Value& in, Value& out) { append_display(from, in, zone, out.text.erase()); };
  if (from.id == TypeId::string) return from_string(to, zone);
  if (from.is_number() && to.is_number()) return between_numbers(from, to);
  if (from.is_date_or_timestamp() && to.is_date_or_timestamp()) return between_times(from, to, zone);
  if (from.is_integer() && to.id == TypeId::boolean)
    return [](const Value& in, Value& out) { out.boolean = in.integer != 0; };
  if (from.id == TypeId::boolean && to.is_number()) {
    return [convert = between_numbers(TypeId::int32, to)](const Value& in, Value& out) {
      convert(Value::of_integer(in.boolean ? 1 : 0), out);
    };
  }
  return from.is_nested() ? between_nested(from, to, zone) : Conversion();
}

}  // namespace

Expr cast(const Expr& expression, const DataType& to, Zone zone, OnFailure on_failure) {
  const DataType& from = expression->type;
  if (from == to) return expression;
  if (from.id == TypeId::null) return null_of(to);
  const Conversion convert = conversion(from, to, zone);
  if (!convert) {
    throw TypeError(fmt::format("{} cannot be cast to {}{}", to_string(from), to_string(to),
                                from.is_number() && to.is_timestamp() ? "; use TO_TIMESTAMP_LTZ(number, 3)" : ""));
  }
  std::string name = fmt::format("{}CAST<{}>", on_failure == OnFailure::null ? "TRY_" : "", to_string(to));
  if (zone != nullptr && (from.contains(TypeId::timestamp_ltz) || to.contains(TypeId::timestamp_ltz)))
    name += fmt::format("@{}", zone->name());
  return make_call(name, to, {expression}, strict([convert, on_failure](Value& out, Arguments in) {
                     try {
                       convert(in[0], out);
                     } catch (const Error&) {
                       if (on_failure == OnFailure::error) throw;
                       out.is_null = true;
                     }
                   }));
}

bool is_assignable(const DataType& from, const DataType& to) {
  if (from.is_number() && to.is_number()) return !to.is_integer() || from.is_integer();
  if (from.is_date_or_timestamp() && to.is_timestamp()) return true;
  if (from.id == TypeId::null) return true;
  return from.id == to.id && std::ranges::equal(from.parts, to.parts, is_assignable);
}

}  // namespace millrace::detail::sql
