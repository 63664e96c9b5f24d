#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include <millrace/codec/binary/wire.hpp>
#include <millrace/engine/graph/operator.hpp>
#include <millrace/state/object_type.hpp>

// Turns records into bytes and back, for repartition frames and for stores that hold records back.
namespace millrace::detail {

/// The part of a store in which an operator keeps keyed records that are still to be passed on.
inline constexpr char queue_part = 'q';
/// The part that has blocks of such records. A block is a string in which each record, as bytes, follows its key in the
/// queue, as bytes.
inline constexpr char queue_blocks_part = 'Q';

/// An origin's topic, partition, offset and branch.
using OwnedOrigin = std::tuple<std::string, std::int32_t, std::int64_t, std::string>;

[[nodiscard]] inline OwnedOrigin owned(const Origin& origin) {
  return {std::string(origin.topic), origin.partition, origin.offset, std::string(origin.branch)};
}
[[nodiscard]] inline Origin view_of(const OwnedOrigin& origin) {
  return std::apply([](const auto&... parts) { return Origin{parts...}; }, origin);
}

/// Appends the origin as bytes that sort in the same order as origins do.
void append_origin(const Origin& origin, std::string& out);

/// A join appends the partner's origin to a record's branch. Given the branch of a record that came from a source, this
/// returns the origins of its partners.
[[nodiscard]] std::vector<OwnedOrigin> partners_in(std::string_view branch);

/// Returns the info for result number `index` of the several that are made from one record. The new branch is kept in
/// `buffer`.
[[nodiscard]] RecordInfo branched(const RecordInfo& info, std::int64_t index, std::string& buffer);

void append_info(const RecordInfo& info, std::string& out);

/// Reads what `append_info` writes. The result points into the reader's bytes and into `headers`.
[[nodiscard]] RecordInfo read_info(wire::Reader& reader, std::vector<Header>& headers);

/// Replaces `out` with the record's info and value, without its key.
void pack(const Record& record, const Type& values, std::string& out);
/// Like `pack`, but keeps what `out` holds.
void append_packed(const Record& record, const Type& values, std::string& out);

/// Unpacks what `pack` writes. `info` and `value` are valid until the next `read`, and `info` points into the packed
/// bytes.
class Unpacked {
 public:
  /// Set `in_transit` for a queue whose store does not list the members of its values (see `read_in_transit`).
  explicit Unpacked(const ObjectType& values, bool in_transit = false)
      : layout_(values.layout()), in_transit_(in_transit), object_(values) {}

  void read(std::string_view packed);

  RecordInfo info;
  const void* value = nullptr;

 private:
  const Type& layout_;
  bool in_transit_;
  Scratch object_;
  std::vector<Header> headers_;
};

/// Replaces `out` with the record's key, info and value.
void pack_keyed(const Record& record, const Type& keys, const Type& values, std::string& out);

/// Returns the info of what `pack_keyed` wrote, without the headers. The result points into `keyed`.
[[nodiscard]] RecordInfo info_of_keyed(std::string_view keyed);

/// Unpacks what `pack_keyed` writes, into a record that owns all its parts.
class KeyedRecord {
 public:
  KeyedRecord(const ObjectType& keys, const ObjectType& values, std::string keyed);

  [[nodiscard]] Record get() const { return {rest_.info, key_.get(), rest_.value}; }
  [[nodiscard]] RecordInfo& info() { return rest_.info; }

 private:
  std::string bytes_;
  Scratch key_;
  Unpacked rest_;
};

struct StoredValue;

/// A record that an operator has received and stored, but not yet passed on.
struct PendingRecord {
  OwnedOrigin origin;
  Time effective_time;
  /// The operator has sent only some of the record's results, and cannot say which. The other members are then unset.
  bool is_partly_sent = false;
};

/// Describes the records in a store's entry if `part` is `queue_part` or `queue_blocks_part`.
[[nodiscard]] std::vector<PendingRecord> queued_records(char part, const StoredValue& value);

}  // namespace millrace::detail
