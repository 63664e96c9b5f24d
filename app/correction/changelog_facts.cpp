#include <millrace/app/correction/changelog_facts.hpp>

#include <millrace/engine/graph/stored_value.hpp>
#include <millrace/engine/io/clock.hpp>
#include <millrace/engine/operators/read_models/read_model_node.hpp>
#include <millrace/engine/recovery/changelog_record.hpp>
#include <millrace/state/task_state.hpp>

namespace millrace::detail {

void read_changelog(ClusterAccess& cluster, const Subtopology& subtopology, const VisitEntry& visit,
                    std::set<std::int64_t>* producers) {
  ChangelogDecoder decoder;
  cluster.reader.whole()(subtopology.changelog, [&](std::int32_t task, const RawRecord& record) {
    cluster.check_stop();
    if (!is_changelog_record(record)) refuse_changelog_record(record, "a record of topic " + subtopology.changelog);
    if (producers != nullptr && record.producer_id >= 0) producers->insert(record.producer_id);
    // An empty value is a fragment, or has lost fragments to compaction and is replaced by a later record.
    if (const std::optional<std::string_view> value = decoder.take(record); !value || !value->empty())
      visit(task, *record.key, value);
  });
}

ChangelogFacts read_changelog_facts(ClusterAccess& cluster, StateBackends& temporary) {
  ChangelogFacts facts{.version_for_new_rows = millis(SystemClock().now()) * 1000};
  std::set<std::string, std::less<>> read_models;
  for (const OperatorNode* op : cluster.plan.graph().operators()) {
    if (const ReadModelNode* model = read_model_of(*op)) read_models.insert(model->name);
  }
  RowTable waiting(temporary);
  const auto take = [&](std::int32_t task, std::string_view key, std::optional<std::string_view> value) {
    const std::string_view store = TaskState::store_of(key);
    if (!read_models.contains(store)) return;
    if (value) facts.last_version = std::max(facts.last_version, StoredValue(*value).marks[0]);
    if (!key.starts_with(TaskState::prefix_of(store, waiting_rows_part))) return;
    std::string id(key);
    wire::append_sortable(task, id);
    if (!value) return waiting.erase(id);
    const StoredValue row(*value);
    waiting.put({.id = id, .time = time_of_waiting_row(row.marks), .version = row.marks[0]});
  };
  for (const Subtopology& subtopology : cluster.plan.subtopologies())
    read_changelog(cluster, subtopology, take, &facts.producers);
  waiting.for_each([&](const OutputRow& row) {
    Time& oldest = facts.oldest_waiting.try_emplace(std::string(TaskState::store_of(row.id)), row.time).first->second;
    oldest = std::min(oldest, row.time);
    facts.version_for_new_rows = std::min(facts.version_for_new_rows, row.version - 1);
  });
  return facts;
}

}  // namespace millrace::detail
