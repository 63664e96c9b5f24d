#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include <millrace/codec/payload.hpp>
#include <millrace/core/error.hpp>
#include <millrace/core/record_info.hpp>

// The engine's view of topics. Kafka, files and memory implement it, and a run chooses among them topic by topic.
// Everything here belongs to one thread, and throws `Error` when it cannot go on.
namespace millrace::detail {

class SchemaFormat;

/// A record as it is read, before decoding.
struct RawRecord {
  /// With a default constructor, a vector would first zero every byte, which costs a tenth as much as decoding.
  explicit RawRecord(std::int64_t at) : offset(at) {}

  std::optional<std::string_view> key;
  std::optional<std::string_view> value;
  std::int64_t offset;
  /// Its Kafka timestamp, or the time on its `records:` line.
  std::optional<Time> timestamp;
  Headers headers;
  /// The cells of `value`, when that is a row of a CSV file.
  const CsvRow* row = nullptr;
  /// The line of its file on which it starts, from 1.
  std::int64_t line = 0;
  /// When not empty, why the record could not be read. It is a bad record, and the reader can go on after it.
  std::string_view damage;
};

/// One record of an input, as the `skip` command names it: `TOPIC:PARTITION:OFFSET[:ITEM]`.
struct RecordPlace {
  std::string topic;
  std::int32_t partition = 0;
  std::int64_t offset = 0;
  /// In a repartition topic, its number within the frame at that offset.
  std::optional<std::int64_t> item;
};

/// What a reader has to give. Its views last until the next `read`.
struct Batch {
  enum class State {
    /// Much more is known to be there, or may be.
    behind,
    /// Little or nothing more was there when the reader last looked.
    caught_up,
    /// A bounded input is over after these records.
    ended,
  };

  std::span<const RawRecord> records;
  /// The offset at which reading goes on after these records. It also moves past transaction markers.
  std::int64_t position = 0;
  State state = State::behind;
  /// The partition's watermark is at least this after these records. Only a test's log says so.
  Time watermark = time_before_all;
};

/// The answer to "where does this partition end?", counting records of open transactions too.
struct EndProbe {
  Time asked_at;
  std::int64_t end_offset = 0;
  /// Until then a failing broker may have held producers up, so that a lack of records says nothing.
  Time writable_since = time_before_all;
};

/// A record that has been read, and the epoch of the leader that appended it. If a partition is truncated and grows
/// again, it has another epoch at that offset.
struct RecordEpoch {
  std::int64_t offset = 0;
  std::int32_t leader_epoch = 0;
};

/// A reader's next offset is no longer in its partition.
class OffsetsLost : public SystemFault {
 public:
  using SystemFault::SystemFault;
};

/// Reads the committed records of one partition, in order.
class Reader {
 public:
  virtual ~Reader() = default;

  /// Up to `most` records, and none if none is ready: it does not wait. With 0, it only tells the position.
  virtual Batch read(std::size_t most) = 0;

  /// The newest answer about the partition's end, if any. Calling it keeps fresh answers coming.
  virtual std::optional<EndProbe> probe_end() { return std::nullopt; }

  /// Where the partition ends, by all that the reader has heard so far.
  [[nodiscard]] virtual std::optional<std::int64_t> known_end() {
    const std::optional<EndProbe> probe = probe_end();
    return probe ? std::optional(probe->end_offset) : std::nullopt;
  }

  /// The last record before `position`, if it is sure of that and knows its epoch.
  [[nodiscard]] virtual std::optional<RecordEpoch> last_epoch(std::int64_t /*position*/) const { return std::nullopt; }

  /// For messages: `topic orders, partition 2, offset 17` or `orders.csv, line 19`.
  [[nodiscard]] virtual std::string locate(const RawRecord& record) const = 0;

  /// The share of a bounded input that has been read, from 0 to 1, where its size is known.
  [[nodiscard]] virtual std::optional<double> progress() const { return std::nullopt; }
};

struct ReadRequest {
  std::int32_t partition = 0;
  /// Where to start; without it, at the first record that is still there.
  std::optional<std::int64_t> offset;
  /// Columns that the reader of a CSV file can expect in the header. They tell it from a title above it.
  std::span<const std::string> columns;
  /// What reads a file that holds its own schema. Null if the source's codec has none.
  const SchemaFormat* schema = nullptr;
  /// The last record before `offset`, as it was read. Reading throws `SystemFault` if the partition has lost it.
  std::optional<RecordEpoch> last_read;
};

/// A topic to read.
class InputTopic {
 public:
  struct Traits {
    std::int32_t partitions = 1;
    Form key_form = Form::bytes;
    Form value_form = Form::bytes;
    /// True for a Kafka topic: each key keeps to one partition, and timestamps say when records were produced.
    bool is_log = true;
    /// Changes when the topic is deleted and created anew.
    std::string id;
  };

  virtual ~InputTopic() = default;
  [[nodiscard]] virtual Traits traits() const = 0;

  /// How long it keeps a record, if there is a limit and the cluster tells it.
  [[nodiscard]] virtual std::optional<Duration> retention() const { return std::nullopt; }

  /// The reader must not outlive this topic.
  virtual std::unique_ptr<Reader> open(const ReadRequest& request) = 0;
};

/// A record as it is written. Its views last only as long as the call.
struct OutRecord {
  std::optional<std::string_view> key;
  /// Null is a tombstone.
  std::optional<std::string_view> value;
  /// Event time. Internal records have none, and take the time of writing.
  std::optional<Time> time;
  std::span<const Header> headers;
  /// Without it, the key decides.
  std::optional<std::int32_t> partition;
  /// JSON that stands for a tombstone in a file of values alone, where the key that it deletes is not shown.
  std::string_view tombstone_json = "null";
  /// It changes a table, so what people read shows its key.
  bool is_row = false;
};

/// A topic to write.
class OutputTopic {
 public:
  struct Traits {
    std::int32_t partitions = 1;
    /// The forms in which it wants keys and values.
    Form key_form = Form::bytes;
    Form value_form = Form::bytes;
  };

  virtual ~OutputTopic() = default;
  [[nodiscard]] virtual Traits traits() const = 0;
  /// Throws the `Error` that `write` would for a record that is too large.
  virtual void check(const OutRecord& /*record*/) const {}
  virtual void write(const OutRecord& record) = 0;
};

/// Shows all of a topic's committed records, each partition's in order. A topic that does not exist has none.
using ReadWhole = std::function<void(const std::string& topic,
                                     const std::function<void(std::int32_t partition, const RawRecord&)>& visit)>;

/// Gives the engine each topic by its name. The topics live as long as this does.
class Topics {
 public:
  virtual ~Topics() = default;
  virtual InputTopic& input(const std::string& name) = 0;
  virtual OutputTopic& output(const std::string& name) = 0;
};

}  // namespace millrace::detail
