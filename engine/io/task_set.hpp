#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include <millrace/core/error.hpp>

// A set of a sub-topology's tasks, stored as bytes. Task N is in the set if bit N % 8 of byte N / 8 is set.
namespace millrace::detail {

inline constexpr std::size_t most_tasks = 1 << 20;

inline void add_to_task_set(std::size_t task, std::string& set) {
  if (set.size() <= task / 8) set.resize(task / 8 + 1);
  set[task / 8] = static_cast<char>(set[task / 8] | 1 << task % 8);
}

/// Returns the tasks in ascending order. Throws `Error` if the set is too large to be valid.
[[nodiscard]] inline std::vector<std::int32_t> tasks_in_set(std::string_view set) {
  if (set.size() > most_tasks / 8) throw Error("a set of tasks is corrupt: it has more than there can be");
  std::vector<std::int32_t> tasks;
  for (std::int32_t task = 0; task < 8 * std::ssize(set); ++task) {
    if ((set[task / 8] >> task % 8 & 1) != 0) tasks.push_back(task);
  }
  return tasks;
}

}  // namespace millrace::detail
