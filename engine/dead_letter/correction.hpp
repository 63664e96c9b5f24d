#pragma once

#include <optional>
#include <string>
#include <string_view>

#include <millrace/engine/io/topics.hpp>

namespace millrace::detail {

/// Only a task may change its stores. So `reprocess` sends it the changes to its retained results, by the topic on
/// which it gets resent dead letters. The members are views.
struct Correction {
  static constexpr std::string_view record_key = "correction";

  /// Returns nothing if the record is not a correction. Throws `Error` for a correction in a later format.
  [[nodiscard]] static std::optional<Correction> in(const RawRecord& record);
  [[nodiscard]] std::string record_value() const;

  std::string_view store;
  /// The id of the task's changelog topic, which a reset changes.
  std::string_view state;
  /// For `Operator::correct`.
  std::string_view change;
};

}  // namespace millrace::detail
