#pragma once

#include <millrace/codec/binary/stored.hpp>

namespace millrace::detail {

/// An enum is stored as its number, so a program that numbers a name differently would misread what it finds. This
/// adds an entry for each name of each enum within `type`, such as ` (Side::buy)` with the kind `number 0`.
void add_enum_numbers(const Type& type, StoredKinds& kinds);

}  // namespace millrace::detail
