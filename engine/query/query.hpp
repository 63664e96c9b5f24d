#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <boost/hana/define_struct.hpp>

#include <millrace/codec/reflect/bytes.hpp>
#include <millrace/core/error.hpp>

// A query and its answer, in terms that need no types, so that one worker can pass them to another. Keys are ordered
// bytes (codec/binary/ordered.hpp), objects are in the stored format (codec/binary/stored.hpp), and times are
// milliseconds.
namespace millrace::detail {

/// Of one key in one answer.
inline constexpr std::size_t most_windows = 2000;
/// Of one page.
inline constexpr std::int32_t most_keys = 1000;

/// So that the question for its owner fits a request. A page goes on after all keys that start with its `after`.
inline constexpr std::size_t longest_query_key = 4096;

/// The query itself is at fault.
class BadQuery : public Error {
 public:
  using Error::Error;
};

struct StoreQuery {
  BOOST_HANA_DEFINE_STRUCT(StoreQuery, (std::string, store),
                           // Without it, a page: `limit` keys that start with `prefix` and lie above `after`.
                           (std::optional<Bytes>, key), (Bytes, prefix), (std::optional<Bytes>, after),
                           (std::int32_t, limit),
                           // Of windows' starts.
                           (std::optional<std::int64_t>, from), (std::optional<std::int64_t>, to),
                           // Of a row's version.
                           (std::optional<std::int64_t>, at));
};

/// A row, or a window's accumulator.
struct ResultCell {
  BOOST_HANA_DEFINE_STRUCT(ResultCell, (std::int64_t, start), (std::int64_t, end), (bool, final), (Bytes, object));
};

/// What one task has for one key.
struct KeyResult {
  BOOST_HANA_DEFINE_STRUCT(KeyResult, (Bytes, key), (std::int32_t, partition), (std::vector<ResultCell>, cells),
                           // The start of the first window that was left out.
                           (std::optional<std::int64_t>, next_from));
};

/// What some of a store's tasks have to say.
struct QueryResult {
  BOOST_HANA_DEFINE_STRUCT(QueryResult,
                           // In the order of their keys.
                           (std::vector<KeyResult>, holdings),
                           // The last key that was looked at, if there are more.
                           (std::optional<Bytes>, stopped_at),
                           // The lowest of the tasks'. Empty if none has answered.
                           (std::optional<std::int64_t>, watermark),
                           // The partitions whose tasks do not run where they were asked for.
                           (std::vector<std::int32_t>, absent),
                           // Why a task could not tell whether it had the row at that time. Otherwise empty.
                           (std::string, not_retained));

  /// Takes in what other tasks have said, and keeps the first `limit` keys that all have looked past.
  void merge(QueryResult other, std::int32_t limit);
};

}  // namespace millrace::detail
