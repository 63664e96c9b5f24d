#pragma once

#include <functional>
#include <string>
#include <vector>

#include <millrace/engine/graph/graph.hpp>

namespace millrace::detail {

/// A record's bytes, in buffers that its sink reuses. They are empty and the flags false when an encoder gets it.
struct Encoded {
  Form key_form = Form::bytes;
  Form value_form = Form::bytes;
  std::int32_t partitions = 1;
  std::string key;
  /// For a tombstone, what stands for it in a file of values alone, if not `null`.
  std::string value;
  bool null_key = false;
  bool tombstone = false;
  /// The value has an envelope of its own, which CloudEvents' headers would contradict.
  bool is_event = false;
  /// When set, only this many of the key's first bytes choose the partition.
  std::optional<std::size_t> partition_by;
  /// Of a window: its key less its start.
  std::optional<std::string> window_of;
  /// What a user's partitioner has chosen.
  std::optional<std::int32_t> partition;
};

/// Is given a record and the input by which it came.
using Encoder = std::function<void(const Record&, int input, Encoded&)>;

/// Gives the topic for a record.
using TopicChooser = std::function<std::string(const Record&)>;

/// Adds a node that writes to a user's topic, or else to those that `choose` names.
void add_sink(Graph& graph, std::vector<Edge> inputs, const SinkDescription& sink, Encoder encoder,
              TopicChooser choose = {});

/// Turns the key bytes in `encoded` into a window's key, `KEY@START`, which is partitioned as KEY.
void append_window_start(Time start, Encoded& encoded);

}  // namespace millrace::detail
