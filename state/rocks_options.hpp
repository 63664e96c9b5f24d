#pragma once

#include <cstddef>
#include <string_view>

namespace rocksdb {
struct Options;
}

namespace millrace::detail {

/// The options of every task's database. All that are opened with copies of them share `memory_bytes`.
[[nodiscard]] rocksdb::Options rocks_options(std::size_t memory_bytes);

/// Whether the filters know of this key's group (see `StateBackend::scan_group`), as well as of the key.
[[nodiscard]] bool group_is_filtered(std::string_view key);

}  // namespace millrace::detail
