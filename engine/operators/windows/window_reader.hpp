#pragma once

#include <memory>

#include <millrace/engine/operators/windows/nodes.hpp>
#include <millrace/engine/query/store_reader.hpp>

namespace millrace::detail {

/// Returns the reader that answers queries about a store of windows. The aggregate must outlive it.
[[nodiscard]] std::shared_ptr<const StoreReader> make_window_reader(const WindowedAggregate& aggregate);

}  // namespace millrace::detail
