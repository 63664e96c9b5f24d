#pragma once

#include <string>

#include "measurements.hpp"

namespace compare {

/// Two Markdown tables: the costs, and every target for which both sides were measured.
std::string report(const Measurements& measured);

/// A list of every run's figures, by job and engine.
std::string to_json(const Measurements& measured);

/// An SVG of each engine's median events per CPU-second, for the jobs that a peer ran, or for all if none did.
std::string chart(const Measurements& measured);

}  // namespace compare
