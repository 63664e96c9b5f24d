#pragma once

#include <string>

#include "measurements.hpp"

namespace compare {

/// Two Markdown tables: the costs, and every target for which both sides were measured.
std::string report(const Measurements& measured);

/// Every run's figures.
std::string to_json(const Measurements& measured);

/// An SVG of each engine's median events per CPU-second, for the jobs that a peer ran.
std::string chart(const Measurements& measured);

}  // namespace compare
