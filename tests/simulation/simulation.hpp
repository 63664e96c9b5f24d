#pragma once

#include <string>

#include "simulation/plants.hpp"
#include "support/job.hpp"

/// Runs up to three real workers and their standbys over a log in memory, amid faults. The job's seed fixes all:
/// its input, the order of steps and fetches, and the faults. Returns how the outcome differs from the model, or
/// nothing.
std::string simulate(Job& job, Plant plant, Tally& tally);

/// The same for a windowed sum.
std::string simulate(unsigned seed, Plant plant, Tally& tally);
