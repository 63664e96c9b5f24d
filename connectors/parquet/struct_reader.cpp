#include <millrace/connectors/parquet/struct_reader.hpp>

#include <algorithm>
#include <functional>
#include <numeric>
#include <utility>

#include <arrow/array.h>
#include <arrow/type_traits.h>

#include <millrace/codec/json/json_reader.hpp>
#include <millrace/codec/reflect/field_names.hpp>
#include <millrace/codec/reflect/values.hpp>
#include <millrace/codec/text/decimal.hpp>
#include <millrace/connectors/parquet/json_cells.hpp>

namespace millrace::detail::columnar {
namespace {

// Division by a constant is several times faster than by a variable.
std::int64_t divided(std::int64_t ticks, std::int64_t divisor) {
  if (ticks < 0) return static_cast<std::int64_t>(floor_divide(ticks, divisor));
  return divisor == 1 ? ticks : divisor == 1000 ? ticks / 1000 : ticks / divisor;
}

// `all` is the strings joined together, and `starts` has their offsets. No character may span two of them.
bool are_utf8(std::string_view all, std::span<const std::int32_t> starts) {
  const auto continues_character = [&](std::size_t start) {
    const std::size_t at = start - starts.front();
    return at < all.size() && (all[at] & 0xC0) == 0x80;
  };
  return is_utf8(all) && std::ranges::none_of(starts, continues_character);
}

bool are_below(std::span<const std::int32_t> indices, std::int64_t limit) {
  std::uint32_t highest = 0;
  for (const std::int32_t index : indices) highest = std::max(highest, static_cast<std::uint32_t>(index));
  return highest < limit;
}

// A dictionary is read at random, and the operators push it out of the CPU's caches. So its strings are prefetched this
// many rows ahead, and their starts twice as far.
constexpr std::int64_t prefetch_distance = 4;

}  // namespace

StructReader::StructReader(const Type& record, const arrow::StructArray& rows, const TextRules& rules)
    : layout_(&record.layout()), rules_(&rules), rows_(rows.length()) {
  for (const Field& field : layout_->fields) {
    Member member{&field, field.type->kind == Kind::optional ? field.type->element : field.type};
    int matches = 0;
    for (int index = 0; index < rows.num_fields(); ++index) {
      const std::string& name = rows.type()->field(index)->name();
      const auto accepts = [&](const Field& each) { return accepts_name(each, name); };
      if (!accepts(field)) continue;
      matches += static_cast<int>(std::ranges::count_if(layout_->fields, accepts));
      member.array = rows.field(index).get();
    }
    // Names that are alike are left to the rules of the JSON reader.
    if (matches == 0 && may_be_missing(field)) member.method = Method::missing;
    if (matches == 1) choose_method(member);
    if (!take_as_plain(member, field.offset)) members_.push_back(std::move(member));
  }
}

bool StructReader::take_as_plain(Member& member, std::size_t offset) {
  const Type& type = *member.type;
  if (member.has_nulls || member.type != member.field->type) return false;
  const auto* const words = static_cast<const std::int64_t*>(member.values);
  switch (member.method) {
    case Method::integer:
      if (type.size != sizeof(std::int64_t) || member.stored.size != type.size) return false;
      // A value means the same with and without a sign, unless its highest bit is set.
      if (member.stored.is_signed != type.is_signed && std::reduce(words, words + rows_, 0L, std::bit_or()) < 0)
        return false;
      [[fallthrough]];
    case Method::real:
      words_.push_back({words, offset});
      return true;
    case Method::time: {
      if (!ticks_in_millis(type) || type.size != sizeof(std::int64_t) || member.factor != 1) return false;
      if (member.divisor == 1000) {
        micros_.push_back({words, offset});
        return true;
      }
      const auto fits = [](std::int64_t time) { return within_limit(time_at(time)); };
      if (member.divisor != 1 || !std::all_of(words, words + rows_, fits)) return false;
      words_.push_back({words, offset});
      return true;
    }
    case Method::string:
      if (member.indices != nullptr && !are_below({member.indices, member.indices + rows_}, member.strings))
        return false;
      strings_.push_back({static_cast<const char*>(member.values), member.offsets, member.indices, offset});
      return true;
    case Method::record: {
      StructReader& inner = member.inner.front();
      const auto take = [&](auto& from, auto& into) {
        for (const auto& column : std::exchange(from, {})) into.emplace_back(column).offset += offset;
      };
      take(inner.words_, words_);
      take(inner.micros_, micros_);
      take(inner.strings_, strings_);
      return inner.members_.empty();
    }
    default:
      return false;
  }
}

void StructReader::choose_method(Member& member) const {
  const Type& type = *member.type;
  const arrow::Array& array = *member.array;
  const auto is = [&](arrow::Type::type id, Kind kind) { return array.type_id() == id && type.kind == kind; };
  const int scale = type.is_decimal() ? type.scale : member.field->scale;
  member.has_nulls = array.null_count() > 0;
  member.method = member.field->scale == 0 ? Method::json : Method::refused;
  const auto* coded = dynamic_cast<const arrow::DictionaryArray*>(&array);
  const bool is_coded =
      coded != nullptr && coded->indices()->type_id() == arrow::Type::INT32 && coded->dictionary()->null_count() == 0;
  if (const arrow::Array& values = is_coded ? *coded->dictionary() : array;
      values.type_id() == arrow::Type::STRING && type.kind == Kind::string) {
    const auto& strings = static_cast<const arrow::StringArray&>(values);
    if (is_coded) member.indices = coded->indices()->data()->GetValues<std::int32_t>(1);
    member.strings = strings.length();
    member.offsets = strings.raw_value_offsets();
    member.values = strings.raw_data();
    const std::string_view all(static_cast<const char*>(member.values) + member.offsets[0],
                               strings.total_values_length());
    if (are_utf8(all, {member.offsets, static_cast<std::size_t>(strings.length())})) member.method = Method::string;
  } else if (arrow::is_integer(array.type_id()) && type.kind == Kind::integer && !type.is_decimal()) {
    member.stored = {.kind = Kind::integer,
                     .is_signed = arrow::is_signed_integer(array.type_id()),
                     .size = static_cast<std::size_t>(array.type()->byte_width())};
    member.values = array.data()->buffers[1]->data() + array.offset() * member.stored.size;
    member.method = Method::integer;
  } else if (is(arrow::Type::DOUBLE, Kind::real) && type.size == sizeof(double)) {
    member.values = array.data()->GetValues<double>(1);
    member.method = Method::real;
  } else if (is(arrow::Type::BOOL, Kind::boolean)) {
    member.method = Method::boolean;
  } else if (is(arrow::Type::DECIMAL128, Kind::integer)) {
    const int more_digits = scale - static_cast<const arrow::DecimalType&>(*array.type()).scale();
    if (more_digits < 0 || more_digits > 18) return;
    member.values = static_cast<const arrow::Decimal128Array&>(array).raw_values();
    member.factor = static_cast<std::int64_t>(power_of_ten(more_digits));
    member.method = Method::decimal;
  } else if (is(arrow::Type::TIMESTAMP, Kind::time) && type.tick_numerator == 1) {
    const auto& times = static_cast<const arrow::TimestampType&>(*array.type());
    const std::int64_t ticks = ticks_per_second(times.unit());
    const bool needs_zone = times.timezone().empty() && !rules_->options().time_zone.empty();
    if (needs_zone || (ticks % type.tick_denominator != 0 && type.tick_denominator % ticks != 0)) return;
    member.values = array.data()->GetValues<std::int64_t>(1);
    member.factor = std::max<std::int64_t>(type.tick_denominator / ticks, 1);
    member.divisor = std::max<std::int64_t>(ticks / type.tick_denominator, 1);
    member.method = Method::time;
  } else if (is(arrow::Type::STRUCT, Kind::record)) {
    member.inner.emplace_back(type, static_cast<const arrow::StructArray&>(array), *rules_);
    member.method = Method::record;
  }
}

[[gnu::always_inline]] inline bool StructReader::copy(const Member& member, std::int64_t row, void* into) {
  const Type& type = *member.type;
  switch (member.method) {
    case Method::string: {
      const auto* const text = static_cast<const char*>(member.values);
      const std::int64_t at = member.indices != nullptr ? member.indices[row] : row;
      if (at < 0 || at >= member.strings) return false;
      assign_text({text + member.offsets[at], text + member.offsets[at + 1]}, as<std::string>(into));
      return true;
    }
    case Method::integer:
      return store_integer(
          type, load_integer(member.stored, static_cast<const char*>(member.values) + row * member.stored.size), into);
    case Method::real:
      store(static_cast<const double*>(member.values)[row], into);
      return true;
    case Method::boolean:
      store(static_cast<const arrow::BooleanArray*>(member.array)->Value(row), into);
      return true;
    case Method::time: {
      const std::int64_t ticks = divided(static_cast<const std::int64_t*>(member.values)[row], member.divisor);
      if (type.tick_denominator <= 1000 && !within_limit(time_at(ticks))) return false;
      return store_integer(*type.element, Int128{ticks} * member.factor, into);
    }
    case Method::decimal: {
      auto digits = load<Int128>(static_cast<const char*>(member.values) + row * sizeof(Int128));
      return !__builtin_mul_overflow(digits, member.factor, &digits) &&
             (!type.is_decimal() || fits_precision(digits, type.precision)) && store_integer(type, digits, into);
    }
    default:
      return member.inner.front().read(row, into);
  }
}

bool StructReader::read_from_json(const Member& member, std::int64_t row, void* into) const try {
  std::string json;
  append_cell(*member.array, row, {member.type}, json);
  read_json(*member.field->type, json, *rules_, into);
  return true;
} catch (const BadRecord&) {
  return false;
}

bool StructReader::read(std::int64_t row, void* into) const {
  auto* const bytes = static_cast<char*>(into);
  for (const PlainWords& column : words_) store(load<std::int64_t>(column.values + row), bytes + column.offset);
  for (const PlainWords& column : micros_) store(divided(column.values[row], 1000), bytes + column.offset);
  for (const PlainStrings& column : strings_) {
    if (column.indices != nullptr && row + 2 * prefetch_distance < rows_) {
      __builtin_prefetch(column.starts + column.indices[row + 2 * prefetch_distance]);
      __builtin_prefetch(column.text + column.starts[column.indices[row + prefetch_distance]]);
    }
    const std::int32_t* const start = column.starts + (column.indices != nullptr ? column.indices[row] : row);
    assign_text({column.text + start[0], column.text + start[1]}, as<std::string>(bytes + column.offset));
  }
  return members_.empty() || read_others(row, into);
}

[[gnu::noinline]] bool StructReader::read_others(std::int64_t row, void* into) const {
  for (const Member& member : members_) {
    const Field& field = *member.field;
    void* const place = field.in(into);
    const bool is_optional = member.type != field.type;
    if (member.method == Method::refused) return false;
    if (member.method == Method::missing) {
      fill_missing(*layout_, field, into);
    } else if (member.has_nulls && member.array->IsNull(row)) {
      if (!is_optional) return false;
      field.type->choice->select(place, 0);
    } else if (member.method == Method::json) {
      if (!read_from_json(member, row, place)) return false;
    } else if (!copy(member, row, is_optional ? field.type->choice->select(place, 1) : place)) {
      return false;
    }
  }
  return true;
}

}  // namespace millrace::detail::columnar
