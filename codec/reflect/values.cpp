#include <millrace/codec/reflect/values.hpp>

#include <new>

#include <fmt/format.h>

#include <millrace/codec/json/json_reader.hpp>

namespace millrace::detail {

std::string encoded(const Type& type, const void* value) {
  if (type.kind == Kind::json) return as<Json>(value).dump();
  std::string bytes;
  type.custom->encode(value, bytes);
  return bytes;
}

void read_encoded(const Type& type, std::string_view bytes, void* into) {
  try {
    if (type.kind == Kind::json) return read_json(bytes, as<Json>(into));
    type.custom->decode(bytes, into);
  } catch (const std::bad_alloc&) {
    throw;
  } catch (const std::exception& error) {
    // This is a system fault, because state must never be skipped and the current record is not the cause.
    throw SystemFault(
        fmt::format("a stored {} cannot be read: {}", type.name.empty() ? "Json" : type.name, error.what()));
  }
}

}  // namespace millrace::detail
