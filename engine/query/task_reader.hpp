#pragma once

#include <chrono>
#include <cstddef>
#include <set>
#include <string>
#include <string_view>

#include <millrace/engine/query/readable_store.hpp>
#include <millrace/engine/query/snapshot_registry.hpp>

namespace millrace::detail {

/// How long a query may take.
enum class Urgency {
  /// There is no time limit, so the answer does not depend on timing. Use it when nothing waits to close the backend.
  none,
  /// An answer ends early once it has taken long, and says where the next query should continue.
  usual,
  /// For a thread that must not block. A query that needs more than a few reads throws `TakesLonger`.
  at_once,
};

/// Limits the size and the duration of one answer. An answer always gets its first row or window, whatever the limit.
class AnswerLimit {
 public:
  explicit AnswerLimit(Urgency urgency) : timed_(urgency != Urgency::none) {}

  void take(const ResultCell& cell) { bytes_ += sizeof cell + cell.object.data.size(); }
  [[nodiscard]] bool used_up() const {
    return bytes_ > std::size_t{1} << 20 || (timed_ && std::chrono::steady_clock::now() > deadline_);
  }

 private:
  bool timed_;
  std::size_t bytes_ = 0;
  std::chrono::steady_clock::time_point deadline_ = std::chrono::steady_clock::now() + Duration(100);
};

/// A task cannot tell what a row was at the requested time. Another task may still have the row.
class NotRetained : public BadQuery {
 public:
  using BadQuery::BadQuery;
};

/// Thrown if a query with `Urgency::at_once` needs more work. The caller should repeat the query on another thread.
struct TakesLonger {};

/// Answers one query from one task's snapshot of a store. The constructor's arguments must outlive the reader. Its
/// functions throw `Error`.
class TaskReader {
 public:
  TaskReader(const ReadableStore& store, const TaskSnapshot& snapshot, const StoreQuery& query, Urgency urgency)
      : store_(store), snapshot_(snapshot), query_(query), urgency_(urgency) {}

  /// The result has no cells if the task has nothing that matches the query.
  [[nodiscard]] KeyResult read(std::string_view key);

  /// Returns the first `most` keys of the page. Some of them may turn out to have nothing that matches the query.
  [[nodiscard]] std::set<std::string> keys(std::size_t most);

  // The remaining functions are for the `StoreReader` that `read` and `keys` call.

  [[nodiscard]] const ReadableStore& store() const { return store_; }
  [[nodiscard]] const TaskSnapshot& snapshot() const { return snapshot_; }
  [[nodiscard]] const Snapshot& state() const { return snapshot_.state(); }
  [[nodiscard]] const StoreQuery& query() const { return query_; }

  /// Returns the prefix of all the backend's keys in one part of the store.
  [[nodiscard]] std::string prefix_of(char part) const;

  /// Call this for each read in a loop. Throws `TakesLonger` if the query is urgent and has used up its reads.
  void count_read();
  /// Call this before work that grows with the size of the store. Throws `TakesLonger` if the query is urgent.
  void allow_long_work() const;

  /// Returns whether the answer has room for another window. If not, sets `into.next_from` to `start`. Offer the
  /// windows in the order of their starts.
  [[nodiscard]] bool has_room(std::int64_t start, KeyResult& into) const;
  void add_window(ResultCell window, KeyResult& into);

  /// Scans the entries whose keys consist of `head`, a record's key and `tail_size` more bytes, and adds the record
  /// keys that belong to the page. Only the lowest `most` stay in `keys`.
  void add_keys(const std::string& head, std::size_t tail_size, std::size_t most, std::set<std::string>& keys) const;
  /// Adds one such key. Returns false if no greater key can belong to the page.
  static bool offer_key(std::string_view key, std::size_t most, std::set<std::string>& keys);

 private:
  const ReadableStore& store_;
  const TaskSnapshot& snapshot_;
  const StoreQuery& query_;
  Urgency urgency_;
  std::size_t reads_ = 0;
  AnswerLimit answer_limit_{urgency_};
};

}  // namespace millrace::detail
