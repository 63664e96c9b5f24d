#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

#include <millrace/codec/reflect/descriptor.hpp>

/// Values as state stores and repartition frames hold them. A struct may gain, lose or reorder members between the
/// program that writes and the one that reads, and may rename one that keeps its old name as an alias.
namespace millrace::detail {

/// What stands for the name of a member or an alternative.
[[nodiscard]] std::uint32_t tag_of(std::string_view name);

void append_stored(const Type& type, const void* value, std::string& out);

/// Overwrites all of `into`; a member that `bytes` lacks takes the value it has in `initial`, or without
/// that in a value-initialized struct. Throws `Error` if `bytes` are corrupt or hold another kind of value.
void read_stored(const Type& type, std::string_view bytes, void* into, const void* initial = nullptr);

/// The same for a record that waits in a frame or a queue, whose type nothing has checked at the start. It also throws
/// if `bytes` have a member that the type lacks, and lack one of the same kind, as after a rename without an alias.
void read_in_transit(const Type& type, std::string_view bytes, void* into);

/// The kind of each part of a type, by its path: `.items[].price` is `integer`. Stored values cannot be read as a type
/// that has another kind at any of these paths.
using StoredKinds = std::map<std::string, std::string>;
[[nodiscard]] StoredKinds stored_kinds(const Type& type);

/// The path of each member that has an earlier name, by that path with the earlier name at its end.
using StoredAliases = std::map<std::string, std::string>;
[[nodiscard]] StoredAliases stored_aliases(const Type& type);

}  // namespace millrace::detail
