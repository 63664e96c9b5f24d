#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace millrace {

/// Where a record came from. Its views last only as long as the call that was given it.
struct Origin {
  /// For a window's result, the name of its store.
  std::string_view topic;
  std::int32_t partition = 0;
  /// In a file, offsets count records from 0. For a window's result, its start.
  std::int64_t offset = 0;
  /// Tells apart the records made from one: the index of each `flat_map`, or a result's key. Sorts as bytes.
  std::string_view branch;
};

/// `topic orders, partition 2, offset 17`.
[[nodiscard]] std::string to_string(const Origin& origin);

}  // namespace millrace
