#include <millrace/codec/reflect/enum_numbers.hpp>

#include <fmt/format.h>

#include <millrace/codec/reflect/nested_types.hpp>

namespace millrace::detail {

void add_enum_numbers(const Type& type, StoredKinds& kinds) {
  for (const Type* each : nested_types(type)) {
    if (each->kind != Kind::enumeration) continue;
    for (const Field& field : each->layout().fields)
      kinds.try_emplace(fmt::format(" ({}::{})", each->name, field.name), fmt::format("number {}", field.value));
  }
}

}  // namespace millrace::detail
