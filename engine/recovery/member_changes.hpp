#pragma once

#include <map>
#include <string>
#include <vector>

#include <millrace/engine/graph/store_description.hpp>
#include <millrace/engine/recovery/checkpoint.hpp>

// Compares the members of a store's values, as its checkpoint lists them, with those that the program has now.
namespace millrace::detail {

/// The paths of the members that structs have gained and lost since the last run. A member that is renamed with an
/// alias is in neither list.
struct MemberChanges {
  std::vector<std::string> added;
  std::vector<std::string> removed;
};

[[nodiscard]] MemberChanges member_changes(const StoreCheckpoint& saved, const StoreDescription& now);

/// Describes a stored member whose kind the program has changed. Returns an empty string if there is none.
[[nodiscard]] std::string changed_member(const StoreCheckpoint& saved, const StoreDescription& now);

/// Describes a member whose values would be lost by a rename, and says how to go on. Returns an empty string if there
/// is none.
[[nodiscard]] std::string lost_member(const StoreCheckpoint& saved, const StoreDescription& now);

/// Returns `StoreCheckpoint::former` for the store's next checkpoint.
[[nodiscard]] std::map<std::string, std::string> former_members(const StoreCheckpoint& saved,
                                                                const StoreDescription& now);

}  // namespace millrace::detail
