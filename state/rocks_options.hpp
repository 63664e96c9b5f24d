#pragma once

#include <cstddef>
#include <string_view>

namespace rocksdb {
struct Options;
}

namespace millrace::detail {

/// Returns the options for the tasks' databases. All databases that are opened with copies of the result share
/// `memory_bytes`.
[[nodiscard]] rocksdb::Options rocks_options(std::size_t memory_bytes);

/// Returns true if the Bloom filters hold this key's group as well as the key. See `StateBackend::scan_group`.
[[nodiscard]] bool group_is_filtered(std::string_view key);

}  // namespace millrace::detail
