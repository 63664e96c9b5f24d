#include <millrace/codec/events/logical_types.hpp>

#include <array>
#include <utility>

#include <millrace/codec/reflect/values.hpp>

namespace millrace::detail {

std::optional<TimeUnit> unit_of_logical_type(std::string_view name) {
  if (!name.starts_with("io.debezium.time.") && !name.starts_with("org.apache.kafka.connect.data.")) return {};
  constexpr std::array<std::pair<std::string_view, TimeUnit>, 9> units{{{"Date", {86'400, 1}},
                                                                        {"Timestamp", {1, 1000}},
                                                                        {"MicroTimestamp", {1, 1'000'000}},
                                                                        {"NanoTimestamp", {1, 1'000'000'000}},
                                                                        {"Time", {1, 1000, false}},
                                                                        {"MicroTime", {1, 1'000'000, false}},
                                                                        {"NanoTime", {1, 1'000'000'000, false}},
                                                                        {"MicroDuration", {1, 1'000'000, false}},
                                                                        {"NanoDuration", {1, 1'000'000'000, false}}}};
  name.remove_prefix(name.rfind('.') + 1);
  for (const auto& [known, unit] : units) {
    if (known == name) return unit;
  }
  return {};
}

TimeUnit unit_of_member(const Type& type) {
  return {type.tick_numerator, type.tick_denominator, type.kind == Kind::time};
}

Int128 converted_ticks(std::int64_t ticks, TimeUnit from, TimeUnit to) {
  return floor_divide(Int128{ticks} * from.numerator * to.denominator, Int128{from.denominator} * to.numerator);
}

bool is_likely_time(std::int64_t ticks, TimeUnit unit) {
  constexpr TimeUnit days{86'400, 1};
  constexpr std::int64_t year_1 = -719'162;
  constexpr std::int64_t year_5000 = 1'106'685;
  // Databases use this day for "no end".
  constexpr std::int64_t last_of_9999 = 2'932'896;
  // Times up to the year 2100 shrink to fewer days than this when they are read in a unit 1,000 times too fine.
  constexpr std::int64_t near_epoch = 50;

  const Int128 day = converted_ticks(ticks, unit, days);
  if (day < year_1 || day > last_of_9999) return false;
  if (ticks == 0 || unit.numerator >= days.numerator) return true;
  return (day < -near_epoch || day >= near_epoch) && (day < year_5000 || day == last_of_9999);
}

bool states_epoch_unit(const TextRules& rules) { return rules.options().time_format.starts_with("epoch-"); }

Int128 digits_in(std::string_view bytes) {
  Int128 digits = !bytes.empty() && static_cast<signed char>(bytes.front()) < 0 ? -1 : 0;
  for (const char byte : bytes) {
    if (digits >> 119 != digits >> 127) throw BadRecord("a decimal in it has over 128 bits");
    digits = digits * 256 + static_cast<unsigned char>(byte);
  }
  return digits;
}

}  // namespace millrace::detail
