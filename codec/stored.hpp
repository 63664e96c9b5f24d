#pragma once

#include <map>
#include <string>
#include <string_view>

#include <millrace/codec/descriptor.hpp>

/// Values as state stores and repartition frames hold them. A struct may gain, lose or reorder members between the
/// program that writes and the one that reads.
namespace millrace::detail {

void append_stored(const Type& type, const void* value, std::string& out);

/// Overwrites all of `into`; a member that `bytes` lacks takes the value it has in a value-initialized struct. Throws
/// `Error` if `bytes` are corrupt or hold another kind of value.
void read_stored(const Type& type, std::string_view bytes, void* into);

/// The kind of each part of a type, by its path: `.items[].price` is `integer`. Stored values cannot be read as a type
/// that has another kind at any of these paths.
using StoredKinds = std::map<std::string, std::string>;
[[nodiscard]] StoredKinds stored_kinds(const Type& type);

}  // namespace millrace::detail
