#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include <millrace/app/correction/cluster_access.hpp>
#include <millrace/connectors/kafka/fetch/last_checkpoints.hpp>

namespace millrace::detail {

/// What a reset leaves for the workers, so that they can tell the rows from before it, and know when to delete them.
struct ResetNote {
  struct Input {
    std::string topic;
    std::int32_t partition = 0;
    /// How far the application had read.
    std::int64_t reached = 0;
    /// The reset has rewound to an offset after the stream's first.
    bool skips_start = false;
  };

  /// Throws `Error` for a note in a later format.
  [[nodiscard]] static ResetNote in(std::string_view record_value);
  [[nodiscard]] std::string record_value() const;
  [[nodiscard]] Time time() const { return time_at(last_version / 1000); }

  /// The `Checkpoint::generation` that the reset has given to all tasks.
  std::int64_t generation = 0;
  /// The ids of the application's producers, from all earlier generations.
  std::vector<std::int64_t> producers;
  std::vector<Input> inputs;
  /// Names an input topic that has been deleted and created again, if there is one.
  std::string replaced_input;
  /// The end offset of each partition of each output topic.
  std::map<std::string, std::vector<std::int64_t>> output_ends;
  /// No row of a read model had a higher version. It is also the time of the reset, in microseconds.
  std::int64_t last_version = 0;
  bool is_sole_writer = false;
  /// False if the orphans have been deleted, or are to be kept.
  bool has_orphans = false;
};

/// Gathers the note for a reset of a stopped application that has these checkpoints and is rewound to `starts`.
[[nodiscard]] ResetNote make_reset_note(ClusterAccess& cluster, const kafka::Checkpoints& checkpoints,
                                        const kafka::Offsets& starts);

/// Returns the latest note, if there is one.
[[nodiscard]] std::optional<ResetNote> read_reset_note(ClusterAccess& cluster);
/// Replaces the note, and creates its topic if that is missing.
void write_reset_note(ClusterAccess& cluster, const ResetNote& note);

}  // namespace millrace::detail
