#pragma once

#include <functional>
#include <string>
#include <vector>

#include <millrace/engine/graph/graph.hpp>

namespace millrace::detail {

/// A record's bytes, in buffers that the sink reuses. The sink clears the key, the value and the choices of the
/// previous record before it calls the encoder.
struct Encoded {
  Form key_form = Form::bytes;
  Form value_form = Form::bytes;
  std::int32_t partitions = 1;
  std::string key;
  /// For a tombstone, this is the text to write to a file that holds only values. If empty, that text is `null`.
  std::string value;
  bool null_key = false;
  bool tombstone = false;
  /// The value is an event with its own envelope, so the sink drops the input's CloudEvents headers.
  bool is_event = false;
  /// When set, only this many of the key's first bytes choose the partition.
  std::optional<std::size_t> partition_by;
  /// Set for a window's result: the key without the window's start.
  std::optional<std::string> window_of;
  /// The partition that a user's partitioner has chosen.
  std::optional<std::int32_t> partition;
};

/// Encodes a record. `input` is the sink's input by which the record came.
using Encoder = std::function<void(const Record&, int input, Encoded&)>;

/// Gives the topic for a record.
using TopicChooser = std::function<std::string(const Record&)>;

/// Adds a node that writes to a user's topic. If `choose` is set, it names the topic for each record.
void add_sink(Graph& graph, std::vector<Edge> inputs, const SinkDescription& sink, Encoder encoder,
              TopicChooser choose = {});

/// Turns the key in `encoded` into a window's key, `KEY@START`. Only KEY chooses the partition.
void append_window_start(Time start, Encoded& encoded);

}  // namespace millrace::detail
