#pragma once

#include <millrace/codec/format.hpp>

namespace millrace {

/// What a `Change` does. A source takes a `tombstone`, which is a schema wrapper around nothing, for a null value.
enum class ChangeKind { create, snapshot, update, remove, truncate, tombstone };

namespace detail {

/// Of a `Change<Row>`.
[[nodiscard]] SharedFormat change_format(const Type& change);
[[nodiscard]] SharedFormat change_key_format(const Type& key);

}  // namespace detail
}  // namespace millrace
