#pragma once

#include <memory>

#include <millrace/engine/operators/joins/join.hpp>
#include <millrace/engine/query/store_reader.hpp>

namespace millrace::detail {

/// Returns the reader of a stream join's store. It shows each side's records that can still find a partner.
[[nodiscard]] std::shared_ptr<const StoreReader> stream_join_reader(const Join& join, JoinBounds bounds);

}  // namespace millrace::detail
