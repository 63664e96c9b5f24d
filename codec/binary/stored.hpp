#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

#include <millrace/codec/reflect/descriptor.hpp>

/// The binary format of values in state stores and repartition frames. State outlives the program that wrote it, so the
/// format lets a struct gain, lose or reorder members. A member can also be renamed, if it keeps its old name as an
/// alias.
namespace millrace::detail {

/// Returns the hash that stands for the name of a member or an alternative in stored bytes.
[[nodiscard]] std::uint32_t tag_of(std::string_view name);

void append_stored(const Type& type, const void* value, std::string& out);

/// Decodes a value, overwriting all of `into`. A member that is missing from `bytes` is copied from `initial`, or from
/// a value-initialized struct if `initial` is null. Throws `Error` if the bytes are corrupt or hold another kind of
/// value.
void read_stored(const Type& type, std::string_view bytes, void* into, const void* initial = nullptr);

/// Like `read_stored`, for a record that has waited in a frame or a queue. No check at startup covers the types of such
/// records, so this function also detects a rename without an alias. It throws if the bytes have an unknown member and
/// also lack a member of the same kind.
void read_in_transit(const Type& type, std::string_view bytes, void* into);

/// Maps the path of each part of a type to its kind, such as `.items[].price` to `integer`. Stored values cannot be
/// read as a type that has a different kind at any of these paths.
using StoredKinds = std::map<std::string, std::string>;
[[nodiscard]] StoredKinds stored_kinds(const Type& type);

/// Maps the old path of each member that has an alias to its current path. The old path ends with the alias.
using StoredAliases = std::map<std::string, std::string>;
[[nodiscard]] StoredAliases stored_aliases(const Type& type);

}  // namespace millrace::detail
