#pragma once

#include <map>
#include <string>

#include "simulation/plants.hpp"

/// How often each fault has struck, and other things that show the runs to be worth something.
using Tally = std::map<std::string, std::size_t>;

/// Runs up to three real workers and their standbys over a log in memory, amid faults. The seed fixes all: the job, its
/// input, the order of steps and fetches, and the faults. Returns how the outcome differs from the model, or nothing.
std::string simulate(unsigned seed, Plant plant, Tally& tally);
