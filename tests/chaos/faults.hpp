#pragma once

#include <random>
#include <string>
#include <vector>

namespace chaos {

class Stage;

struct Fault {
  const char* name;
  /// How often it is chosen, beside the others.
  int weight;
  /// Does it, and says to whom and how. It leaves every worker started, though perhaps not yet recovered.
  std::string (*inflict)(Stage&);
};

const std::vector<Fault>& all_faults();

/// Each kind once, in a random order, and then kinds by their weights. Takes only those whose names hold `only`.
std::vector<const Fault*> choose_faults(std::size_t count, const std::string& only, std::mt19937_64& random);

/// Replaces the workers one by one with the other edition.
void roll(Stage& stage);

}  // namespace chaos
