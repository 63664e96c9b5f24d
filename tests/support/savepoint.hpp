#pragma once

#include <millrace/engine/operators/layouts/find_layout.hpp>
#include <millrace/engine/recovery/changelog.hpp>
#include <millrace/engine/transfer/savepoint_export.hpp>
#include <millrace/engine/transfer/savepoint_import.hpp>
#include <millrace/engine/transfer/state_export.hpp>

#include "support/harness.hpp"

/// Does what `state export` and `state import` do, on a log in memory. No worker may be running.
class SavepointTools {
 public:
  SavepointTools(const mr::detail::Plan& plan, mr::detail::MemoryLog& log,
                 const mr::detail::EngineSettings& settings = {})
      : log_(log), environment_{plan, log, nullptr, backends_, clock_, rules_, settings} {
    log_.bounded = true;
  }
  SavepointTools(const SavepointTools&) = delete;
  SavepointTools& operator=(const SavepointTools&) = delete;
  ~SavepointTools() { log_.bounded = false; }

  /// With `StateExport`, the file is a list of windows.
  template <class Export = mr::detail::SavepointExport>
  Lines save() {
    using namespace mr::detail;
    Lines lines;
    Export exporter(environment_, [&](const std::string& line) { lines.push_back(line); }, [] {});
    for (const Subtopology& subtopology : environment_.plan.subtopologies()) {
      InputTopic& changelog = log_.input(subtopology.changelog);
      for (std::int32_t partition = 0; partition < changelog.traits().partitions; ++partition) {
        ChangelogDecoder decoder;
        Changes changes;
        read_to_end(
            changelog, {.partition = partition}, [] {},
            [&](const RawRecord& record) {
              if (!is_producer_marker(*record.key)) changes.add(*record.key, decoder.take(record));
            });
        const auto backend = backends_.open(subtopology.name + std::to_string(partition));
        backend->write(changes);
        exporter.add_task(subtopology, partition, *backend);
      }
    }
    if constexpr (std::is_same_v<Export, SavepointExport>) {
      if (log_.has(environment_.plan.ledger_topic())) exporter.add_ledger();
    }
    exporter.finish();
    return lines;
  }

  void restore(const Lines& lines) {
    using namespace mr::detail;
    const auto look_up = [&](const std::string& topic, std::int32_t partition) {
      const std::int64_t first = log_.first_offset({topic, partition});
      return StateImport::Offsets{first, log_.high_end({topic, partition}), first};
    };
    const auto write = [&](const Subtopology& subtopology, std::int32_t partition, const Changes& changes) {
      ChangelogWriter().append(changes, log_.output(subtopology.changelog), partition);
    };
    const auto write_checkpoint = [&](const Subtopology& subtopology, std::int32_t partition,
                                      const Checkpoint& checkpoint) {
      Changes changes;
      checkpoint.add_to(changes);
      write(subtopology, partition, changes);
      for (const InputCheckpoint& input : checkpoint.inputs)
        log_.group_offsets()[{input.topic, partition}] = input.offset;
    };
    if (!SavepointImport::reads(lines.at(0))) {
      StateImport importer(environment_, look_up);
      for (const std::string& line : lines) importer.add(line);
      return importer.finish(write, write_checkpoint);
    }
    SavepointImport importer(environment_, look_up, find_layout, [] {});
    for (const std::string& line : lines) importer.add(line);
    importer.distribute();
    importer.finish(log_, write, write_checkpoint);
  }

 private:
  mr::detail::MemoryLog& log_;
  mr::detail::MemoryBackends backends_;
  ManualClock clock_;
  mr::TextRules rules_;
  mr::detail::Environment environment_;
};
