// Nexmark's queries, in the public DSL. docs/nexmark.md says what each gives.
#include <map>

#include "events.hpp"

// NOLINTNEXTLINE(bugprone-exception-escape): mr::main catches what `build` throws.
int main(int argc, char** argv) {
  using namespace nexmark;
  const std::map<std::string, void (*)(const Site&)> queries{
      {"q0", q0}, {"q1", q1},   {"q2", q2},   {"q3", q3},   {"q4", q4},   {"q5", q5},   {"q7", q7},   {"q8", q8},
      {"q9", q9}, {"q11", q11}, {"q15", q15}, {"q16", q16}, {"q17", q17}, {"q18", q18}, {"q19", q19}, {"q20", q20}};
  std::string job;
  std::string source = "nexmark";
  std::string sink = "results";

  const auto build = [&](mr::Topology& topology) {
    if (!queries.contains(job)) throw mr::SetupError("--job is q0 to q5, q7 to q9, q11, or q15 to q20");
    queries.at(job)({topology, source, sink});
  };
  return mr::main({.about = "The queries of the Nexmark benchmark",
                   .flags = {{"--job", &job, "The query, such as q5", true},
                             {"--source", &source, "The topics read are this, then -persons, -auctions or -bids"},
                             {"--sink", &sink, "The topic of results"}},
                   .build = build},
                  argc, argv);
}
