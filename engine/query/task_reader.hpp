#pragma once

#include <chrono>
#include <cstddef>
#include <set>
#include <string>
#include <string_view>

#include <millrace/engine/query/readable_store.hpp>
#include <millrace/engine/query/snapshot_registry.hpp>

namespace millrace::detail {

enum class Urgency {
  /// For a disk that nobody else wants: an answer does not depend on how long it takes.
  none,
  /// An answer ends early once it has taken long, and says where to go on.
  usual,
  /// For a thread that others wait on: more than a few reads of the disk throw `TakesLonger`.
  at_once,
};

/// How much one answer may take. Past that it ends, though never before its first row or window.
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

/// A task cannot tell what a row was at the time asked for. Another may.
class NotRetained : public BadQuery {
 public:
  using BadQuery::BadQuery;
};

struct TakesLonger {};

/// Answers one question from one task's share of a store. Its arguments must outlive it, and it throws `Error`.
class TaskReader {
 public:
  TaskReader(const ReadableStore& store, const TaskSnapshot& snapshot, const StoreQuery& query, Urgency urgency)
      : store_(store), snapshot_(snapshot), query_(query), urgency_(urgency) {}

  /// Without cells if the task has nothing that was asked for.
  [[nodiscard]] KeyResult read(std::string_view key);

  /// The first `most` keys of the page. Some may turn out to have nothing that was asked for.
  [[nodiscard]] std::set<std::string> keys(std::size_t most);

  // The rest is for the `StoreReader` that these two call.

  [[nodiscard]] const ReadableStore& store() const { return store_; }
  [[nodiscard]] const TaskSnapshot& snapshot() const { return snapshot_; }
  [[nodiscard]] const Snapshot& state() const { return snapshot_.state(); }
  [[nodiscard]] const StoreQuery& query() const { return query_; }

  /// What the keys of one part of the store begin with.
  [[nodiscard]] std::string prefix_of(char part) const;

  /// Call it for each read of a loop. Throws `TakesLonger` if the query is urgent and has had its share.
  void count_read();
  /// Call it before work that grows with the size of the store. Throws `TakesLonger` if the query is urgent.
  void allow_long_work() const;

  /// Whether the answer has room for another window. If not, it notes that the next query should begin at `start`.
  /// Windows must be offered in the order of their starts.
  [[nodiscard]] bool has_room(std::int64_t start, KeyResult& into) const;
  void add_window(ResultCell window, KeyResult& into);

  /// Adds the page's keys from the entries whose keys are `head`, a record's key, and `tail_size` more bytes. It keeps
  /// only the first `most`.
  void add_keys(const std::string& head, std::size_t tail_size, std::size_t most, std::set<std::string>& keys) const;

 private:
  const ReadableStore& store_;
  const TaskSnapshot& snapshot_;
  const StoreQuery& query_;
  Urgency urgency_;
  std::size_t reads_ = 0;
  AnswerLimit answer_limit_{urgency_};
};

}  // namespace millrace::detail
