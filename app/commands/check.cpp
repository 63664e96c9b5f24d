#include <algorithm>
#include <set>

#include <fmt/format.h>

#include <millrace/app/cluster/effects.hpp>
#include <millrace/app/cluster/inspection.hpp>
#include <millrace/app/cluster/key_sample.hpp>
#include <millrace/app/commands/commands.hpp>
#include <millrace/connectors/kafka/admin/replication.hpp>
#include <millrace/engine/recovery/member_changes.hpp>

namespace millrace::detail {
namespace {

void print_members(const StoreDescription& store, const kafka::Checkpoints& checkpoints) {
  std::set<std::string> lines;
  for (const auto& [changelog, checkpoint] : checkpoints) {
    const auto saved = std::ranges::find(checkpoint.stores, store.name, &StoreCheckpoint::name);
    if (saved == checkpoint.stores.end()) continue;
    const MemberChanges changes = member_changes(*saved, store);
    for (const std::string& path : changes.added)
      lines.insert(fmt::format("accumulator{} is new, and lacks the records that the state already holds", path));
    for (const std::string& path : changes.removed) lines.insert(fmt::format("accumulator{} is dropped", path));
    for (const auto& [name, text] : store.meanings) {
      if (!saved->meanings.contains(name))
        lines.insert(
            fmt::format("the state does not record its {}, and is taken to have been built with '{}'", name, text));
    }
  }
  for (const std::string& line : lines) fmt::print("  {}\n", line);
}

void print_stores(const Plan& plan, const kafka::Checkpoints& checkpoints) {
  std::set<std::string> saved;
  std::set<std::string> missed_input;
  for (const auto& [changelog, checkpoint] : checkpoints) {
    for (const StoreCheckpoint& store : checkpoint.stores) {
      saved.insert(store.name);
      if (store.dropped) missed_input.insert(store.name);
    }
  }
  for (const Subtopology& subtopology : plan.subtopologies()) {
    for (const StoreDescription& store : subtopology.stores) {
      const char* kept =
          missed_input.contains(store.name) ? "keeps its state, which has missed input" : "keeps its state";
      fmt::print("store '{}' {}\n", store.name, saved.erase(store.name) > 0 ? kept : "is new, and starts empty");
      print_members(store, checkpoints);
    }
  }
  for (const std::string& store : saved) fmt::print("store '{}' is not in this program, and stays unused\n", store);
}

}  // namespace

void check(const Plan& plan, const Settings& settings) {
  plan.check_sources(true);
  kafka::Admin admin(settings.kafka);
  if (!settings.topics.create_user_topics) kafka::require_user_topics(admin, plan, settings.topics);
  const Inspection inspection(plan, settings, admin);
  inspection.check_compatible();
  if (inspection.members().empty()) inspection.check_offsets();
  const kafka::Offsets starts = inspection.starts(settings.start_from);
  std::ignore = sample_keys(plan, settings, admin, inspection, starts);
  std::ignore = EffectsLedger(plan, settings, admin).missing(inspection, starts);
  for (const TopicSpec& topic : kafka::missing_internal_topics(admin, plan, settings.topics)) {
    fmt::print("topic '{}' would be created, with {} partitions\n", topic.name, topic.partitions);
  }
  print_stores(plan, inspection.checkpoints());
  if (const auto mismatch = inspection.other_program()) fmt::print("warning: {}\n", *mismatch);
  for (const std::string& warning : stranded_records(plan, settings, admin, inspection))
    fmt::print("warning: {}\n", warning);
  for (const std::string& warning : kafka::replication_warnings(plan, kafka::describe_replicated_topics(admin, plan)))
    fmt::print("warning: {}\n", warning);
  fmt::print("this program can run as '{}'\n", plan.app_id());
}

}  // namespace millrace::detail
