#pragma once

#include <memory>

#include <millrace/engine/operators/windows/nodes.hpp>
#include <millrace/engine/transfer/store_transfer.hpp>

namespace millrace::detail {

/// Returns what exports and imports a store of fixed or session windows. The arguments must outlive it.
[[nodiscard]] std::shared_ptr<StoreTransfer> make_window_transfer(const OperatorNode& node,
                                                                  const WindowedAggregate& aggregate);

}  // namespace millrace::detail
