#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace millrace {

/// The place in the input from which a record came. The views are valid only during the call that was given this
/// object.
struct Origin {
  /// The input topic. For a window's result, this is the name of the window's store.
  std::string_view topic;
  std::int32_t partition = 0;
  /// In a file, offsets count records from 0. For a window's result, this is the start of the window.
  std::int64_t offset = 0;
  /// Distinguishes the records that were made from one input record. It encodes the record's index in each `flat_map`
  /// that it has passed, or the key of a window's result. Branches are compared as bytes.
  std::string_view branch;
};

/// Returns text such as `topic orders, partition 2, offset 17`.
[[nodiscard]] std::string to_string(const Origin& origin);

}  // namespace millrace
