#pragma once

#include <memory>

#include <millrace/connectors/memory/memory_backends.hpp>
#include <millrace/connectors/memory/memory_member.hpp>

/// A deliberate flaw in the protocol, planted between the engine and its log or its disks. The flaws show that the
/// simulation can detect a bug.
enum class Plant {
  none,
  disk_written_before_commit,
  watermarks_left_out_of_checkpoint,
  tombstones_not_logged,
  zombies_not_fenced,
  stable_offsets_not_awaited,
  restore_ends_at_stable_offset,
  outputs_survive_abort,
  stale_disk_trusted,
  // Each of these leaves one kind of entry out of the changelog.
  value_fragments_not_logged,
  frame_fragments_not_logged,
  set_elements_not_logged,
  list_chunks_not_logged,
  runs_not_logged,
  segments_not_logged,
  queue_blocks_not_logged,
  list_bounds_not_logged,
  frame_chunks_not_logged,
  table_rows_not_logged,
  keyed_state_not_logged,
};

/// Returns a member of the group. If the planted flaw concerns the log, the member has that flaw.
std::unique_ptr<millrace::detail::MemoryMember> make_member(Plant plant, millrace::detail::MemoryLog& log,
                                                            millrace::detail::MemoryGroup& group,
                                                            const millrace::detail::Plan& plan, const std::string& name,
                                                            millrace::detail::MemoryBackends& backends);

/// Returns the value that a disk gives for a key. If the planted flaw concerns reads from disk, the value is altered.
std::optional<std::string> as_read(Plant plant, std::string_view key, std::optional<std::string> value);
