#pragma once

#include <string>

#include "simulation/plants.hpp"
#include "support/job.hpp"

/// Runs up to three real workers and their standbys over an in-memory log, and injects faults. The job's seed
/// determines everything: the input, the order of steps and fetches, and the faults. Returns how the outcome differs
/// from the model, or an empty text.
std::string simulate(Job& job, Plant plant, Tally& tally);

/// Simulates a random windowed sum with this seed.
std::string simulate(unsigned seed, Plant plant, Tally& tally);
