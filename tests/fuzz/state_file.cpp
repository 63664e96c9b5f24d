// A fuzz target for state files. The real engine imports each file and then runs on the imported state.
#include "fuzz/target.hpp"
#include "support/harness.hpp"
#include "support/state_import.hpp"

namespace fuzz {
namespace {

using namespace mr::detail;

// The first two topologies combine records before their repartition, and the third does not.
const mr::Topology& topology(std::size_t choice) {
  static const std::array all = [] {
    std::array<mr::Topology, 3> made;
    windows(samples(made[0]), mr::hopping(30ms, 10ms), true).count("counts").retain(1s).to("out");
    windows(samples(made[1]), mr::session(10ms), true).emit_updates().count("counts").to("out");
    windows(samples(made[2]), mr::tumbling(10ms), true)
        .reduce("counts", [](const Sample& kept, const Sample&) { return kept; })
        .to("out");
    return made;
  }();
  return all.at(choice);
}

void import_lines(Harness& harness, std::string_view lines) {
  MemoryBackends backends;
  const mr::TextRules rules;
  const Environment environment{harness.plan(), harness.log, nullptr, backends, harness.clock, rules, harness.settings};
  StateImport importer(environment, [](const std::string&, std::int32_t) { return StateImport::Offsets(); });
  while (!lines.empty()) importer.add(view(take_until('\n', lines)));
  finish_import(importer, harness.log);
}

bool run_state_file(std::string_view input) {
  Harness harness(topology(take_choice(3, input)));

  if (!accepts<mr::Error>([&] { import_lines(harness, input); })) return false;
  harness.put("A", 25);
  harness.put("A", 1000);
  // The steps are limited, because a valid file may hold more windows than there is time to close.
  for (int step = 0; step < 30; ++step) {
    harness.clock.time += 100ms;
    std::ignore = harness.worker().step();
  }
  return true;
}

Seeds state_file_seeds() {
  Seeds seeds;
  const std::array windows{R"("start":0,"end":30,"last_start":10,"value":2}
{"kind":"result","store":"counts","key":"old","start":-30,"end":0,"value":1)",
                           R"("start":12,"end":18,"shown":true,"value":2}
{"kind":"retraction","store":"counts","key":"all","start":12,"end":13)",
                           R"("start":20,"end":30,"value":{"key":"A","time":21,"amount":1})"};
  for (std::size_t choice = 0; choice < windows.size(); ++choice) {
    seeds.push_back(std::string(1, static_cast<char>('a' + choice)) + R"({"kind":"header","version":1}
{"kind":"source","topic":"in","partition":0,"offset":0,"watermark":"1970-01-01T00:00:00.005Z"}
{"kind":"store","store":"counts","closed_to":5}
{"kind":"window","store":"counts","key":"all",)" +
                    windows.at(choice) +
                    "}\n"
                    R"({"kind":"end"})");
  }
  return seeds;
}

}  // namespace

const Target state_file{"state-file", run_state_file, state_file_seeds};

}  // namespace fuzz
