// Runs one operation of the catalog.
#include <millrace/app/cli/main.hpp>

#include "catalog/operator_job.hpp"

int main(int argc, char** argv) {
  std::string name;
  std::string prefix;
  int seed = 0;
  const auto build = [&](mr::Topology& topology) {
    if (name == "pattern") {
      return topology.stream<std::string>(mr::topics_matching(prefix + "in-.*")).to([&](const std::string& value) {
        return prefix + value;
      });
    }
    topology = OperatorJob(seed, operation_named(name), prefix).topology();
  };
  return mr::main({.flags = {{"--operation", &name, "Its name"},
                             {"--prefix", &prefix, "Of its topics"},
                             {"--seed", &seed, "Of its settings"}},
                   .build = build},
                  argc, argv);
}
