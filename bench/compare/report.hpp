#pragma once

#include <string>

#include "measurements.hpp"
#include "setup.hpp"

namespace compare {

/// Returns two Markdown tables: the costs, and every target for which both sides were measured.
std::string report(const Measurements& measured, const Setup& setup);

/// Returns a JSON array with every run's figures, by job and engine.
std::string to_json(const Measurements& measured);

/// Returns an SVG chart of each engine's median events per CPU-second. It shows the jobs that a peer ran, or all jobs
/// if no peer ran any.
std::string chart(const Measurements& measured);

}  // namespace compare
