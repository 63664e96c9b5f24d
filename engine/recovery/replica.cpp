#include <millrace/engine/recovery/replica.hpp>

#include <algorithm>

#include <fmt/format.h>

#include <millrace/core/log.hpp>

namespace millrace::detail {

std::string task_name(const Subtopology& subtopology, std::int32_t partition) {
  return fmt::format("{}-{}", subtopology.name, partition);
}

Replica::Replica(const Dependencies& dependencies, const Subtopology& subtopology, std::int32_t partition,
                 Changelog::Reading reading, const std::string& directory)
    : dependencies_(dependencies),
      subtopology_(subtopology),
      partition_(partition),
      reading_(reading),
      directory_(directory.empty() ? name() : directory),
      claim_(dependencies.backends.claims(), directory_) {}

bool Replica::step() {
  if (changelog_) return changelog_->restore();
  // The offsets are fetched only after the claim is granted. Otherwise the backend's previous user could still write
  // beyond the end offset that was fetched.
  if (!claim_.granted()) return false;
  if (dependencies_.changelogs != nullptr && !pending_offsets_) {
    // Asking is a step of its own, so that all the tasks that open together have asked before any of them waits.
    pending_offsets_ = dependencies_.changelogs->restore_offsets(subtopology_, partition_);
    return true;
  }
  if (!backend_) {
    backend_ = dependencies_.backends.open(directory_);
    return true;
  }
  std::optional<RestoreOffsets> restore_offsets = pending_offsets_ ? pending_offsets_() : std::nullopt;
  if (!restore_offsets) return false;
  pending_offsets_ = nullptr;
  restore_offsets_ = std::move(*restore_offsets);
  const bool has_offsets = std::ranges::any_of(
      restore_offsets_.inputs, [](const RestoreOffsets::Input& input) { return input.group_offset.has_value(); });
  changelog_.emplace(*dependencies_.changelogs, dependencies_.clock,
                     Changelog::Location{subtopology_.changelog, partition_, restore_offsets_.changelog, has_offsets},
                     *backend_, reading_);
  return true;
}

void Replica::restart() {
  changelog_.reset();
  pending_offsets_ = nullptr;
  if (!backend_ || !backend_->damaged()) return;
  log::warning(fmt::format("rebuilding task {} from its changelog, as its disk is corrupt", name()));
  backend_->clear();
}

}  // namespace millrace::detail
