#pragma once

#include <string>
#include <string_view>

#include <millrace/codec/json/json_value.hpp>
#include <millrace/codec/reflect/descriptor.hpp>
#include <millrace/core/error.hpp>
#include <millrace/core/system_fault.hpp>

/// The functions with which the readers throw `BadRecord`, so that all formats give the same messages.
namespace millrace::detail {

/// Describes what the input must hold to be read as this type, such as `an integer` or `an object`.
[[nodiscard]] std::string expectation_of(const Type& type);

/// Reports a value of the wrong kind. `token` is a JSON scalar as it was written, or starts with a bracket.
[[noreturn, gnu::cold]] void throw_mismatch(std::string_view expected, std::string_view token);
[[noreturn, gnu::cold]] void throw_mismatch(std::string_view expected, const Json& found);

/// Throws `fault` again with a name or an index added to the front of its path. The path is built only while a failed
/// read unwinds, so a successful read pays nothing for it.
[[noreturn, gnu::cold]] void throw_within(std::string_view name, const BadRecord& fault);
[[noreturn, gnu::cold]] void throw_within(std::size_t index, const BadRecord& fault);

/// Calls `read`, and adds `name` to the front of the path of any `BadRecord` that it throws.
template <class Read>
void within_field(std::string_view name, const Read& read) {
  try {
    read();
  } catch (const BadHeader&) {
    throw;
  } catch (const BadRecord& fault) {
    throw_within(name, fault);
  }
}

[[noreturn, gnu::cold]] void throw_missing(const Field& field);
[[noreturn, gnu::cold]] void throw_too_large(std::size_t size);

inline void check_size(std::string_view record) {
  if (record.size() > max_record_bytes) throw_too_large(record.size());
}

/// Calls a user's decoder, and turns its exceptions into `BadRecord`. A system fault passes through unchanged.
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
