#pragma once

#include <millrace/connectors/memory/memory_log.hpp>
#include <millrace/engine/recovery/changelog.hpp>
#include <millrace/engine/transfer/state_import.hpp>

/// Writes what has been imported, and each task's checkpoint, to the changelogs in `log`.
inline void finish_import(millrace::detail::StateImport& importer, millrace::detail::MemoryLog& log) {
  using namespace millrace::detail;
  const auto write = [&](const Subtopology& subtopology, std::int32_t partition, const Changes& changes) {
    mr::detail::ChangelogWriter().append(changes, log.output(subtopology.changelog), partition);
  };
  importer.finish(write, [&](const Subtopology& subtopology, std::int32_t partition, const Checkpoint& checkpoint) {
    Changes changes;
    checkpoint.add_to(changes);
    write(subtopology, partition, changes);
  });
}
