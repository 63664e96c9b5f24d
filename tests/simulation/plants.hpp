#pragma once

#include <memory>

#include <millrace/connectors/memory/memory_backends.hpp>
#include <millrace/connectors/memory/memory_member.hpp>

/// A flaw in the protocol, planted where the engine meets its log and its disks, to show that the simulation can fail.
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
};

/// A seat with the plant's flaw, if it is one of the log's.
std::unique_ptr<millrace::detail::MemoryMember> make_seat(Plant plant, millrace::detail::MemoryLog& log,
                                                          millrace::detail::MemoryGroup& group,
                                                          const millrace::detail::Plan& plan, const std::string& name,
                                                          millrace::detail::MemoryBackends& backends);

/// What a disk gives for a key, with the plant's flaw, if it is one of the disk's.
std::optional<std::string> as_read(Plant plant, std::string_view key, std::optional<std::string> value);
