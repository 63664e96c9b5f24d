// A correction's record has the key "correction". In the terms of codec/binary/wire.hpp, its value is the version byte
// 1, the store's name as bytes, the state's id as bytes, and then the change.
#include <millrace/engine/dead_letter/correction.hpp>

#include <millrace/codec/binary/wire.hpp>
#include <millrace/engine/recovery/checkpoint.hpp>

namespace millrace::detail {
namespace {

constexpr std::uint8_t correction_format = 1;

}  // namespace

std::optional<Correction> Correction::in(const RawRecord& record) {
  if (record.key != record_key || !record.value) return std::nullopt;
  wire::Reader reader(*record.value);
  check_format(reader.byte(), correction_format, "a correction");
  return Correction{reader.bytes(), reader.bytes(), reader.rest()};
}

std::string Correction::record_value() const {
  std::string value(1, correction_format);
  wire::append_bytes(store, value);
  wire::append_bytes(state, value);
  return value.append(change);
}

}  // namespace millrace::detail
