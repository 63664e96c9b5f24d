#pragma once

#include <map>
#include <string>
#include <vector>

#include <millrace/engine/graph/store_description.hpp>
#include <millrace/engine/recovery/checkpoint.hpp>

// Compares the members of a store's values, as its checkpoint lists them, with those that the program has now.
namespace millrace::detail {

/// The paths of the members that structs have gained and lost since the last run. An alias makes a rename neither.
struct MemberChanges {
  std::vector<std::string> added;
  std::vector<std::string> removed;
};

[[nodiscard]] MemberChanges member_changes(const StoreCheckpoint& saved, const StoreDescription& now);

/// Says which stored member the program has as another kind, or is empty.
[[nodiscard]] std::string changed_member(const StoreCheckpoint& saved, const StoreDescription& now);

/// Says which member's values a rename would lose, and how to go on; or is empty.
[[nodiscard]] std::string lost_member(const StoreCheckpoint& saved, const StoreDescription& now);

/// The `former` of the store's next checkpoint.
[[nodiscard]] std::map<std::string, std::string> former_members(const StoreCheckpoint& saved,
                                                                const StoreDescription& now);

}  // namespace millrace::detail
