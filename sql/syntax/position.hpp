#pragma once

#include <span>
#include <string>
#include <string_view>

#include <millrace/sql/types/data_type.hpp>

namespace millrace::detail::sql {

struct Script {
  /// A file's name, or empty.
  std::string name;
  std::string text;
};

/// A place in a script, which must outlive it.
struct Position {
  /// Returns text such as `job.sql, line 3, column 7`.
  [[nodiscard]] std::string describe() const;

  /// Throws a `SetupError` that shows the line with a caret under this place.
  [[noreturn]] void fail(std::string_view message) const;
  /// Like `fail`, for `what` that is not supported. `instead` may say what is.
  [[noreturn]] void refuse(std::string_view what, std::string_view instead = {}) const;

  /// Returns what `work` returns. If it throws a `TypeError`, that is reported at this place.
  template <class Work>
  decltype(auto) blame(const Work& work) const {
    try {
      return work();
    } catch (const TypeError& error) {
      fail(error.what());
    }
  }

  const Script* script = nullptr;
  std::size_t offset = 0;
  std::size_t line = 1;
  std::size_t column = 1;
};

struct Name {
  std::string text;
  Position at;
};

/// Returns the end of a message about an unknown name: the known one that is spelt most like it, or else a short list
/// of all. It is empty if neither would help.
[[nodiscard]] std::string suggest(std::string_view unknown, std::span<const std::string> known);

/// Replaces control characters, which would move a caret or be obeyed by a terminal.
[[nodiscard]] std::string printable_line(std::string_view text);

[[nodiscard]] std::string upper_case(std::string_view text);

}  // namespace millrace::detail::sql
