#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "check.hpp"
#include "shaped_orders.hpp"

namespace compare {

/// Writes orders as JSON Lines, and returns the expected results. If `also` is set, it is called with each order.
Results write_orders(const Shape& shape, const std::filesystem::path& path, const TakeOrder& also = {});

/// Replays the file with the yardstick job and returns the wall time. Throws unless the results are the expected ones.
double seconds_to_replay(const std::filesystem::path& input, const std::vector<std::string>& flags,
                         const Results& expected);

}  // namespace compare
