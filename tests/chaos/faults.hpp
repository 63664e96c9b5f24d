#pragma once

#include <random>
#include <string>
#include <vector>

namespace chaos {

class Deployment;

struct Fault {
  const char* name;
  /// How often this fault is chosen, relative to the others.
  int weight;
  /// Causes the fault, and returns a description of what it hit and how. On return every worker and broker has been
  /// started again, but may not have recovered yet.
  std::string (*inflict)(Deployment&);
  /// Whether all replicas must be in sync first.
  bool hits_cluster = false;
};

/// Returns the kinds of fault for this number of brokers. `only` is a comma-separated list of texts. If it is not
/// empty, only the kinds whose names contain one of the texts are returned.
std::vector<Fault> fault_kinds(int brokers, const std::string& only);

/// Chooses `count` faults: first each kind once, in random order, and then kinds by their weights. When `count` is the
/// sum of the weights, each kind occurs exactly as often as its weight says.
std::vector<Fault> choose_faults(const std::vector<Fault>& kinds, std::size_t count, std::mt19937_64& random);

/// Restarts the workers one by one with the other version of the program.
void roll(Deployment& deployment);

}  // namespace chaos
