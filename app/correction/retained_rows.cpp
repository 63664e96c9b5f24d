#include <millrace/app/correction/retained_rows.hpp>

#include <map>

#include <millrace/app/correction/changelog_facts.hpp>
#include <millrace/codec/binary/ordered.hpp>
#include <millrace/codec/json/json_writer.hpp>
#include <millrace/connectors/kafka/admin/provision.hpp>
#include <millrace/engine/dead_letter/correction.hpp>
#include <millrace/engine/graph/stored_value.hpp>
#include <millrace/engine/operators/windows/result_times.hpp>
#include <millrace/state/task_state.hpp>

namespace millrace::detail {
namespace {

constexpr std::size_t usual_correction_bytes = std::size_t{128} << 10;

Time end_in(std::string_view entry_key) { return time_at(wire::get_sortable(entry_key, group_of(entry_key).size())); }

}  // namespace

RetainedRows::RetainedRows(ClusterAccess& cluster, const OperatorNode& node, StateBackends& temporary)
    : cluster_(cluster),
      node_(node),
      subtopology_(cluster.plan.subtopology_of(node.index)),
      store_(find_store(readable_stores(cluster.plan), node.stores.front().name)),
      tasks_of_keys_(temporary) {}

// Equal results may have accumulators that differ, for example in the order of a set. So results are compared.
OutputRow RetainedRows::row_of(const RetainedEntry& entry, std::int32_t task) const {
  const Time end = end_in(entry.key);
  OutputRow row{.id = entry.key, .content = *entry.object, .time = result_time(node_, end), .partition = task};
  entry.append_to(row.encoded);
  if (store_.values() == nullptr) return row;
  RetainedResult result(entry.marks, *entry.object);
  KeyResult found;
  found.key.data = group_of(entry.key);
  found.cells.push_back(
      {entry.marks[0], millis(end), true, {std::string(result.accumulator)}, std::move(result.spilled)});
  row.content.clear();
  store_.present({}, found, [&](const Record& record) { append_json(*store_.values(), record.value, row.content); });
  return row;
}

std::string RetainedRows::key_text(const OutputRow& row) const {
  const Scratch key(store_.keys());
  read_ordered(store_.keys().layout(), group_of(row.id), key.get());
  std::string text;
  append_json(store_.keys().layout(), key.get(), text);
  return text + " until " + to_string(end_in(row.id));
}

// The tasks may not have applied all earlier corrections yet, so those are laid over the changelog. That is right for
// the applied ones too, because nothing else changes a retained result before it expires.
void RetainedRows::list(RowTable& held) {
  state_id_ = kafka::require_user_topic(cluster_.admin, subtopology_.changelog, {}).id;
  const auto take = [&](const RetainedEntry& entry, std::int32_t task) {
    if (!entry.object) return held.erase(entry.key);
    held.put(row_of(entry, task));
    tasks_of_keys_.put({.id = std::string(group_of(entry.key)), .partition = task});
  };
  const std::string prefix = TaskState::prefix_of(store_.name(), WindowOutput::retained_part);
  read_changelog(cluster_, subtopology_,
                 [&](std::int32_t task, std::string_view key, std::optional<std::string_view> value) {
                   if (!key.starts_with(prefix)) return;
                   RetainedEntry entry{std::string(key.substr(prefix.size()))};
                   if (value) entry = {entry.key, StoredValue(*value).marks, StoredValue(*value).text()};
                   take(entry, task);
                 });
  cluster_.reader.whole()(subtopology_.resent, [&](std::int32_t task, const RawRecord& record) {
    const std::optional<Correction> sent = Correction::in(record);
    if (!sent || sent->store != store_.name() || sent->state != state_id_) return;
    for (wire::Reader reader(sent->change); !reader.done();) take(RetainedEntry::read(reader), task);
  });
}

void RetainedRows::correct(std::span<const RowCorrection> corrections) {
  cluster_.check_stop();
  kafka::Transactions& transactions = cluster_.transactions();
  const std::int32_t tasks = transactions.input(subtopology_.inputs.front().topic).traits().partitions;
  const auto send = [&](std::int32_t task, std::string& change) {
    const std::string value = Correction{store_.name(), state_id_, change}.record_value();
    transactions.output(subtopology_.resent).write({.key = Correction::record_key, .value = value, .partition = task});
    change.clear();
  };
  std::map<std::int32_t, std::string> changes;
  for (const auto& [held, wanted] : corrections) {
    const std::string key(group_of(held ? held->id : wanted->id));
    const std::optional<OutputRow> known = held ? held : tasks_of_keys_.find(key);
    const std::int32_t task = known ? known->partition : store_.likely_partition(key, tasks);
    std::string& change = changes[task];
    if (wanted) {
      change += wanted->encoded;
    } else {
      RetainedEntry{held->id}.append_to(change);
    }
    if (change.size() > usual_correction_bytes) send(task, change);
  }
  for (auto& [task, change] : changes) {
    if (!change.empty()) send(task, change);
  }
  transactions.commit();
}

}  // namespace millrace::detail
