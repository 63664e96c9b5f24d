#pragma once

#include <string>

#include <millrace/engine/shuffle/frame.hpp>
#include <millrace/state/task_state.hpp>

namespace millrace::detail {

/// Keeps the fragments that a task has read from one partition of a repartition topic, until their item arrives. They
/// are stored, because the task may commit in between.
class FragmentStore {
 public:
  FragmentStore(TaskState& state, const std::string& topic, std::int32_t partition);

  void add(const FrameReader::Item& fragment);
  /// Removes the item's fragments, and returns its value. Returns nothing if a fragment is missing.
  [[nodiscard]] std::optional<std::string> take_value(const FrameReader::Item& item);

 private:
  [[nodiscard]] std::string prefix_of(std::int64_t writer) const;

  Store& store_;
  std::string input_;
};

}  // namespace millrace::detail
