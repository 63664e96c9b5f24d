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

// The engine's interfaces to topics. Kafka, files and memory implement them, and a run chooses an implementation for
// each topic. Each object is used by one thread, and throws `Error` when it cannot go on.
namespace millrace::detail {

class SchemaFormat;
struct FormatTraits;

/// A record as it is read, before decoding.
struct RawRecord {
  /// There is no default constructor, because a vector would then zero every byte first. That costs a tenth as much as
  /// decoding.
  explicit RawRecord(std::int64_t at) : offset(at) {}

  std::optional<std::string_view> key;
  std::optional<std::string_view> value;
  std::int64_t offset;
  /// The record's Kafka timestamp, or the time on its line in a `records:` file.
  std::optional<Time> timestamp;
  Headers headers;
  /// The cells of `value`, when that is a row of a CSV file.
  const CsvRow* row = nullptr;
  /// The value, if the file has typed columns and the source reads those directly. `value` is then empty.
  const TypedRow* typed = nullptr;
  /// Kafka's id of the producer that wrote the record, or -1. Only the batch fetcher knows it.
  std::int64_t producer_id = -1;
  /// The line of the file on which the record starts, counted from 1.
  std::int64_t line = 0;
  /// If it is not empty, it says why the record could not be read. The record is then a bad record, and the reader can
  /// go on after it.
  std::string_view damage;
};

/// One record of an input, as the `skip` command names it: `TOPIC:PARTITION:OFFSET[:ITEM]`.
struct RecordPlace {
  std::string topic;
  std::int32_t partition = 0;
  std::int64_t offset = 0;
  /// In a repartition topic, the record's index within the frame at that offset.
  std::optional<std::int64_t> item;
};

/// The records that one `read` returns. They are valid until the next `read`.
struct Batch {
  enum class State {
    /// Many more records are waiting to be read, or may be.
    behind,
    /// Few or no records were left when the reader last checked.
    caught_up,
    /// A bounded input is over after these records.
    ended,
  };

  std::span<const RawRecord> records;
  /// The offset at which reading goes on after these records. It also moves past transaction markers.
  std::int64_t position = 0;
  State state = State::behind;
  /// After these records, the partition's watermark is at least this. Only the in-memory topics of tests set it.
  Time watermark = time_before_all;
  /// Keeps the records' typed rows alive beyond the next `read`.
  std::shared_ptr<const void> typed_rows;
};

/// The broker's answer to where a partition ends. The records of open transactions count too.
struct EndProbe {
  Time asked_at;
  std::int64_t end_offset = 0;
  /// Before this time, a failing broker may have blocked the producers, so a lack of records does not prove that they
  /// were idle.
  Time writable_since = time_before_all;
};

/// The offset of a record that has been read, and the epoch of the leader that appended it. If the partition is
/// truncated and then grows again, the record at that offset has another epoch.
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

  /// Returns up to `most` records. It does not block, so the batch may be empty. Pass 0 to get only the position.
  virtual Batch read(std::size_t most) = 0;

  /// Returns the newest answer about the partition's end, if there is one. Fresh answers are fetched for as long as
  /// this is being called.
  virtual std::optional<EndProbe> probe_end() { return std::nullopt; }

  /// Returns the partition's end offset, as far as the reader knows it.
  [[nodiscard]] virtual std::optional<std::int64_t> known_end() {
    const std::optional<EndProbe> probe = probe_end();
    return probe ? std::optional(probe->end_offset) : std::nullopt;
  }

  /// Returns the last record before `position`, if the reader is sure which one that is and knows its epoch.
  [[nodiscard]] virtual std::optional<RecordEpoch> last_epoch(std::int64_t /*position*/) const { return std::nullopt; }

  /// Whether the reader holds fetched records while the memory for them is used up. Read such a reader first, because
  /// until then the others can fetch nothing ahead.
  [[nodiscard]] virtual bool holds_scarce_memory() const { return false; }

  /// Says where a record is, for messages: `topic orders, partition 2, offset 17` or `orders.csv, line 19`.
  [[nodiscard]] virtual std::string locate(const RawRecord& record) const = 0;

  /// Returns the fraction of a bounded input that has been read, from 0 to 1, if the input's size is known.
  [[nodiscard]] virtual std::optional<double> progress() const { return std::nullopt; }
};

struct ReadRequest {
  std::int32_t partition = 0;
  /// The offset to start at. If it is not set, reading starts at the first record that the partition still has.
  std::optional<std::int64_t> offset;
  /// The columns that a CSV file's header is expected to have. The reader uses them to tell the header from a title
  /// above it.
  std::span<const std::string> columns;
  /// The format that reads a file which contains its own schema. It is null if the source's codec has no such format.
  const SchemaFormat* schema = nullptr;
  /// The last record before `offset`, as it was read. Reading throws `SystemFault` if the partition has lost it.
  std::optional<RecordEpoch> last_read;
  /// Says which of a file's typed columns are needed, and what they are read into. It may be null.
  const FormatTraits* format = nullptr;
  /// Each record must be whole and be given as text, whatever the format needs.
  bool needs_whole_records = false;
  /// The reader may leave out records whose field at the format's `time_path` is outside `[from, to)`.
  Time from = time_before_all;
  Time to = time_after_all;
};

/// A topic to read.
class InputTopic {
 public:
  struct Traits {
    std::int32_t partitions = 1;
    Form key_form = Form::bytes;
    Form value_form = Form::bytes;
    /// True for a Kafka topic, where each key stays on one partition and timestamps say when records were produced.
    bool is_log = true;
    /// The id changes when the topic is deleted and created again.
    std::string id;
    /// True for regular files: a partition can be opened again, and nothing waits while it is not being read.
    bool is_stored = false;
  };

  virtual ~InputTopic() = default;
  [[nodiscard]] virtual Traits traits() const = 0;

  /// Returns how long the topic keeps a record, if there is a limit and the cluster reports it.
  [[nodiscard]] virtual std::optional<Duration> retention() const { return std::nullopt; }

  /// The reader must not outlive this topic.
  virtual std::unique_ptr<Reader> open(const ReadRequest& request) = 0;
};

/// A record to write. Its views need to be valid only during the call.
struct OutRecord {
  std::optional<std::string_view> key;
  /// Null is a tombstone.
  std::optional<std::string_view> value;
  /// The event time. Internal records have none, and are stamped with the time of writing.
  std::optional<Time> time;
  std::span<const Header> headers;
  /// If it is not set, the key decides the partition.
  std::optional<std::int32_t> partition;
  /// The JSON that is written for a tombstone in a file that has only values, and so does not show the deleted key.
  std::string_view tombstone_json = "null";
  /// The record is a change to a table, so output that is meant for people shows its key.
  bool is_row = false;
};

/// A topic to write.
class OutputTopic {
 public:
  struct Traits {
    std::int32_t partitions = 1;
    /// The forms in which keys and values must be encoded for this topic.
    Form key_form = Form::bytes;
    Form value_form = Form::bytes;
    /// The most bytes that a record's key and value may have together.
    std::size_t largest_record = SIZE_MAX;
  };

  virtual ~OutputTopic() = default;
  [[nodiscard]] virtual Traits traits() const = 0;
  /// Throws the `Error` that `write` would for a record that is too large.
  virtual void check(const OutRecord& /*record*/) const {}
  virtual void write(const OutRecord& record) = 0;
};

/// Calls `visit` with every committed record of a topic, in order within each partition. A topic that does not exist
/// counts as empty.
using ReadWhole = std::function<void(const std::string& topic,
                                     const std::function<void(std::int32_t partition, const RawRecord&)>& visit)>;

/// Finds topics by name for the engine. The topics live as long as this object.
class Topics {
 public:
  virtual ~Topics() = default;
  virtual InputTopic& input(const std::string& name) = 0;
  virtual OutputTopic& output(const std::string& name) = 0;
};

}  // namespace millrace::detail
