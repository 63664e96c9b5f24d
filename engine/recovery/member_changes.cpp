#include <millrace/engine/recovery/member_changes.hpp>

#include <algorithm>
#include <set>

#include <fmt/format.h>

#include <millrace/codec/reflect/values.hpp>

namespace millrace::detail {
namespace {

// A path is a sequence of steps, each of which starts with one of these characters.
constexpr std::string_view step_starts = ".[";

std::string parent_path(const std::string& path) { return path.substr(0, path.find_last_of(step_starts)); }
std::string last_name(const std::string& path) { return path.substr(path.find_last_of(step_starts) + 1); }

// Returns the path into which the program reads the values that were stored under `path`.
std::string through_aliases(const std::string& path, const StoredAliases& aliases) {
  std::string found;
  for (std::size_t start = 0; start < path.size();) {
    const std::size_t end = std::min(path.find_first_of(step_starts, start + 1), path.size());
    found += path.substr(start, end - start);
    if (const auto alias = aliases.find(found); alias != aliases.end()) found = alias->second;
    start = end;
  }
  return found;
}

bool is_member_of_struct(const std::string& path, const StoredKinds& kinds) {
  if (path.empty()) return false;
  const auto parent = kinds.find(parent_path(path));
  return parent != kinds.end() && parent->second == name_of(Kind::record);
}

// Returns the kinds of a member and of its parts, with paths that are relative to the member.
StoredKinds kinds_within(const std::string& member, const StoredKinds& kinds) {
  StoredKinds within{{"", kinds.at(member)}};
  for (const auto& [path, kind] : kinds) {
    if (path.starts_with(member + '.') || path.starts_with(member + '[')) within[path.substr(member.size())] = kind;
  }
  return within;
}

// A change that renames a member may also add, remove or rename members inside it. So two types count as the same if
// they are made of the same kinds. They also count as the same if all the paths that they share have the same kinds,
// and at least one of those paths is a leaf.
bool may_be_same_type(const StoredKinds& one, const StoredKinds& other) {
  const auto kind_of_part = &StoredKinds::value_type::second;
  if (one.at("") != other.at("")) return false;
  if (std::ranges::is_permutation(one, other, {}, kind_of_part, kind_of_part)) return true;
  bool shared = false;
  for (const auto& [path, kind] : one) {
    const auto same = other.find(path);
    if (same == other.end()) continue;
    if (same->second != kind) return false;
    shared = shared || kinds_within(path, one).size() == 1;
  }
  return shared;
}

}  // namespace

MemberChanges member_changes(const StoreCheckpoint& saved, const StoreDescription& now) {
  MemberChanges changes;
  std::set<std::string> kept;
  for (const auto& [path, kind] : saved.kinds) {
    const std::string target = through_aliases(path, now.aliases);
    if (saved.former.contains(path) && target == path) continue;
    if (now.kinds.contains(target)) {
      kept.insert(target);
    } else if (!saved.former.contains(path) && is_member_of_struct(target, now.kinds)) {
      changes.removed.push_back(path);
    }
  }
  for (const auto& [path, kind] : now.kinds) {
    if (!kept.contains(path) && is_member_of_struct(path, now.kinds) && kept.contains(parent_path(path)))
      changes.added.push_back(path);
  }
  return changes;
}

std::string changed_member(const StoreCheckpoint& saved, const StoreDescription& now) {
  for (const auto& [path, kind] : saved.kinds) {
    const auto read_as = now.kinds.find(through_aliases(path, now.aliases));
    if (read_as == now.kinds.end() || read_as->second == kind) continue;
    return fmt::format("holds accumulator{} as {}, but the program now has it as {}", path, kind, read_as->second);
  }
  return {};
}

std::string lost_member(const StoreCheckpoint& saved, const StoreDescription& now) {
  // An entry keeps the old name until it is next written, which may be never.
  for (const auto& [old, renamed] : saved.former) {
    if (renamed.empty() || now.kinds.contains(through_aliases(old, now.aliases))) continue;
    const std::string target = through_aliases(renamed, now.aliases);
    if (!now.kinds.contains(target)) continue;
    return fmt::format(
        "may still hold accumulator{} under its earlier name, and the program would drop those values. Keep "
        "mr::aliased(&STRUCT::{}, \"{}\") in the struct's field_rules until the state is reset or moved",
        target, last_name(target), last_name(old));
  }
  const MemberChanges changes = member_changes(saved, now);
  for (const std::string& removed : changes.removed) {
    for (const std::string& added : changes.added) {
      if (parent_path(through_aliases(removed, now.aliases)) != parent_path(added) ||
          !may_be_same_type(kinds_within(removed, saved.kinds), kinds_within(added, now.kinds))) {
        continue;
      }
      return fmt::format(
          "holds accumulator{0}, which the program has dropped while it adds accumulator{1} of the same type. If "
          "that is a new name, keep the values with mr::aliased(&STRUCT::{3}, \"{2}\") in the struct's field_rules. If "
          "it is another member, first run a version that has both, and then drop '{2}'",
          removed, added, last_name(removed), last_name(added));
    }
  }
  return {};
}

std::map<std::string, std::string> former_members(const StoreCheckpoint& saved, const StoreDescription& now) {
  std::map<std::string, std::string> former;
  for (const auto& [path, kind] : saved.kinds) {
    if (now.kinds.contains(path)) continue;
    const std::string target = through_aliases(path, now.aliases);
    former[path] = now.kinds.contains(target) ? target : "";
  }
  return former;
}

}  // namespace millrace::detail
