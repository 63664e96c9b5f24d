#pragma once

#include <string>

#include "shaped_orders.hpp"
#include "workloads.hpp"

namespace compare {

/// Creates the topic and fills it with orders of that shape. If the shape's results are final, each partition ends with
/// an order that closes every window.
Workload produce_shaped(const std::string& brokers, const std::string& topic, int partition_count, const Job& job,
                        const Shape& shape);

}  // namespace compare
