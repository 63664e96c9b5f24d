#pragma once

#include <string>
#include <string_view>

#include <millrace/codec/json/json_value.hpp>
#include <millrace/codec/reflect/descriptor.hpp>
#include <millrace/core/error.hpp>
#include <millrace/core/system_fault.hpp>

/// The ways in which the readers refuse a record.
namespace millrace::detail {

/// What input must hold to be read as this type: `an integer`, `an object`.
[[nodiscard]] std::string expectation_of(const Type& type);

/// `token` is a JSON scalar as it was written, or starts with a bracket.
[[noreturn, gnu::cold]] void throw_mismatch(std::string_view expected, std::string_view token);
[[noreturn, gnu::cold]] void throw_mismatch(std::string_view expected, const Json& found);

/// Throws `fault` again with one more step at the front of its path. Paths are built on the way out of a failed read,
/// so a good one pays nothing for them.
[[noreturn, gnu::cold]] void throw_within(std::string_view name, const BadRecord& fault);
[[noreturn, gnu::cold]] void throw_within(std::size_t index, const BadRecord& fault);

[[noreturn, gnu::cold]] void throw_missing(const Field& field);
[[noreturn, gnu::cold]] void throw_too_large(std::size_t size);

inline void check_size(std::string_view record) {
  if (record.size() > max_record_bytes) throw_too_large(record.size());
}

/// Calls a user's decoder, for which any exception but a fault of the system means a bad record.
template <class Decode>
void run_decoder(const Decode& decode) {
  try {
    decode();
  } catch (const BadRecord&) {
    throw;
  } catch (const std::exception& error) {
    if (is_system_fault(error)) throw;
    throw BadRecord(error.what());
  }
}

}  // namespace millrace::detail
