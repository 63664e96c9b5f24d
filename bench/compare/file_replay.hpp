#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "check.hpp"
#include "shaped_orders.hpp"

namespace compare {

/// Writes orders as JSON Lines, also gives each to `also` if there is one, and returns the results that they should
/// have.
Results write_orders(const Shape& shape, const std::filesystem::path& path, const TakeOrder& also = {});

/// The wall time of the yardstick's replay of a file. Throws unless its results are those expected.
double seconds_to_replay(const std::filesystem::path& input, const std::vector<std::string>& flags,
                         const Results& expected);

}  // namespace compare
