#pragma once

#include <millrace/codec/binary/stored.hpp>

namespace millrace::detail {

/// An enum is stored as its number, so a program that numbers the names differently would misread the state. To detect
/// that, this adds an entry to `kinds` for each name of each enum within `type`. For example, the path ` (Side::buy)`
/// gets the kind `number 0`.
void add_enum_numbers(const Type& type, StoredKinds& kinds);

}  // namespace millrace::detail
