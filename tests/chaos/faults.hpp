#pragma once

#include <random>
#include <string>
#include <vector>

namespace chaos {

class Deployment;

struct Fault {
  const char* name;
  /// How often it is chosen, beside the others.
  int weight;
  /// Does it, and says to whom and how. It leaves every worker and broker started, though perhaps not yet recovered.
  std::string (*inflict)(Deployment&);
  /// Whether all replicas must be in sync first.
  bool hits_cluster = false;
};

/// The kinds of fault for that many brokers. `only` is a list of texts with commas between them. Unless it is empty,
/// a kind's name must hold one of them.
std::vector<Fault> fault_kinds(int brokers, const std::string& only);

/// Each kind once, in a random order, and then kinds by their weights. When `count` is the sum of the weights, each
/// kind comes exactly as often as its weight says.
std::vector<Fault> choose_faults(const std::vector<Fault>& kinds, std::size_t count, std::mt19937_64& random);

/// Replaces the workers one by one with the other edition.
void roll(Deployment& deployment);

}  // namespace chaos
