#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <boost/hana/define_struct.hpp>

#include <millrace/codec/reflect/bytes.hpp>
#include <millrace/core/error.hpp>

// A query and its answer. They are untyped, so that one worker can pass them to another. Keys are ordered bytes
// (codec/binary/ordered.hpp), objects are in the stored format (codec/binary/stored.hpp), and times are milliseconds.
namespace millrace::detail {

/// The most windows that one answer has for one key.
inline constexpr std::size_t most_windows = 2000;
/// The most keys on one page.
inline constexpr std::int32_t most_keys = 1000;

/// Limits a key's bytes, so that a query forwarded to the key's owner fits in a request. A page can still continue
/// after a longer key, because it skips all keys that start with `after`.
inline constexpr std::size_t longest_query_key = 4096;

/// The query is invalid, so a retry would not help.
class BadQuery : public Error {
 public:
  using Error::Error;
};

struct StoreQuery {
  BOOST_HANA_DEFINE_STRUCT(StoreQuery, (std::string, store),
                           // Without a key, the query asks for a page: up to `limit` keys that start with `prefix` and
                           // sort after `after`.
                           (std::optional<Bytes>, key), (Bytes, prefix), (std::optional<Bytes>, after),
                           (std::int32_t, limit),
                           // Selects the windows that start in `[from, to)`.
                           (std::optional<std::int64_t>, from), (std::optional<std::int64_t>, to),
                           // Selects the version that a row had at this time.
                           (std::optional<std::int64_t>, at));
};

/// A row, or a window's accumulator.
struct ResultCell {
  BOOST_HANA_DEFINE_STRUCT(ResultCell, (std::int64_t, start), (std::int64_t, end), (bool, final), (Bytes, object),
                           // The sizes of the accumulator's sets, as far as their elements are not in `object`.
                           (std::vector<std::int64_t>, spilled));
};

/// What one task has for one key.
struct KeyResult {
  BOOST_HANA_DEFINE_STRUCT(KeyResult, (Bytes, key), (std::int32_t, partition), (std::vector<ResultCell>, cells),
                           // The start of the first window that was left out.
                           (std::optional<std::int64_t>, next_from));
};

/// The answer from some of a store's tasks.
struct QueryResult {
  BOOST_HANA_DEFINE_STRUCT(QueryResult,
                           // Sorted by key.
                           (std::vector<KeyResult>, holdings),
                           // If more keys follow, the last key that was examined.
                           (std::optional<Bytes>, stopped_at),
                           // The lowest watermark of the tasks. Empty if no task has answered.
                           (std::optional<std::int64_t>, watermark),
                           // The partitions whose tasks do not run on the worker that was asked.
                           (std::vector<std::int32_t>, absent),
                           // Why a task could not tell what the row was at time `at`. Usually empty.
                           (std::string, not_retained));

  /// Adds the answer from other tasks. Keeps at most `limit` keys, and none beyond the point where either answer
  /// stopped.
  void merge(QueryResult other, std::int32_t limit);
};

}  // namespace millrace::detail
