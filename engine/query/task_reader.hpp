#pragma once

#include <cstddef>
#include <set>
#include <string>
#include <string_view>

#include <millrace/engine/query/readable_store.hpp>
#include <millrace/engine/query/showcase.hpp>

namespace millrace::detail {

enum class Haste {
  none,
  /// For a thread that others wait on: more than a few reads of the disk throw `TakesLonger`.
  at_once,
};

struct TakesLonger {};

/// Answers one question from one task's share of a store. Its arguments must outlive it, and it throws `Error`.
class TaskReader {
 public:
  TaskReader(const ReadableStore& store, const TaskView& view, const Question& question, Haste haste);

  /// Without cells if the task has nothing that was asked for.
  [[nodiscard]] Holding read(std::string_view key);

  /// The first `most` keys of the page. Some may turn out to have nothing that was asked for.
  [[nodiscard]] std::set<std::string> keys(std::size_t most);

 private:
  void read_row(std::string_view key, Holding& into) const;
  void read_version(std::string_view key, Holding& into) const;
  void read_retained(std::string_view key, Holding& into);
  void read_sessions(std::string_view key, Holding& into);
  void read_panes(std::string_view key, Holding& into);
  void add_keys(const std::string& head, std::size_t tail_size, std::size_t most, std::set<std::string>& keys) const;
  [[nodiscard]] const PaneListing& panes() const;
  [[nodiscard]] std::string part(char letter) const;
  void spend();

  const ReadableStore& store_;
  const TaskView& view_;
  const Question& question_;
  Haste haste_;
  std::size_t spent_ = 0;
  /// Of the starts of the windows that are wanted.
  std::int64_t from_;
  std::int64_t to_;
};

}  // namespace millrace::detail
