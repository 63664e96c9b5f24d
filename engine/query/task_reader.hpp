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
  TaskReader(const ReadableStore& store, const TaskSnapshot& view, const StoreQuery& question, Urgency urgency);

  /// Without cells if the task has nothing that was asked for.
  [[nodiscard]] KeyResult read(std::string_view key);

  /// The first `most` keys of the page. Some may turn out to have nothing that was asked for.
  [[nodiscard]] std::set<std::string> keys(std::size_t most);

 private:
  void read_row(std::string_view key, KeyResult& into) const;
  void read_version(std::string_view key, KeyResult& into) const;
  void read_retained(std::string_view key, KeyResult& into);
  void read_sessions(std::string_view key, KeyResult& into);
  void read_panes(std::string_view key, KeyResult& into);
  void add_keys(const std::string& head, std::size_t tail_size, std::size_t most, std::set<std::string>& keys) const;
  [[nodiscard]] const PaneListing& panes() const;
  [[nodiscard]] std::string part(char dead_letter) const;
  void spend();
  [[nodiscard]] bool has_room(std::int64_t start, KeyResult& into) const;
  void add(ResultCell window, KeyResult& into);

  const ReadableStore& store_;
  const TaskSnapshot& view_;
  const StoreQuery& question_;
  Urgency urgency_;
  std::size_t spent_ = 0;
  AnswerLimit answer_limit_{urgency_};
  /// Of the starts of the windows that are wanted.
  std::int64_t from_;
  std::int64_t to_;
};

}  // namespace millrace::detail
