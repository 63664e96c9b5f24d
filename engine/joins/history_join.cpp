// The operator's own part of the store:
//
//   'v'  key: the row's, then the complement of the version's time, sortable, so that a scan meets the latest first;
//        marks: 1 for a delete; object: the row
//
// A timer's id is a row's key. When it fires, no question can ask for what came before one of its versions.
#include <millrace/engine/joins/history_join.hpp>

#include <millrace/engine/processors/processor.hpp>
#include <millrace/engine/repartition.hpp>

namespace millrace::detail {
namespace {

/// Input 0 has the questions, and input 1 the rows. A question is answered when it acts, from the rows that have by
/// then: with the last of them whose time is not after the one that it asks about.
class History final : public Processor {
 public:
  History(TaskContext& context, const OperatorNode& node, const HistoryJoin& join)
      : Processor(context, node, join.keys, {{&join.questions}, {&join.rows, Port::Kind::rows}}),
        join_(join),
        versions_(open('v', join.rows)) {}

 private:
  void process(const Record& record, int input) override { input == 0 ? answer(record) : keep(record); }

  Store::Cursor versions_from(std::string_view key, Time time) {
    wire::append_sortable(~millis(time), place_.assign(key));
    return versions_.scan_group(place_);
  }

  static Time time_of(const Entry& version) {
    return time_at(~wire::get_sortable(version.key(), version.key_size - wire::sortable_size));
  }

  void answer(const Record& question) {
    const Time time = join_.time_of(question);
    const bool retained = time >= held_back(acts_at(), join_.retention);
    Entry* version = retained ? versions_from(bytes_of(question.key), time).entry() : nullptr;
    join_.answer(outlet(), question, retained,
                 version != nullptr && version->marks[0] == 0 ? version->object() : nullptr);
  }

  void keep(const Record& row) {
    const std::string_view key = bytes_of(row.key);
    for (Store::Cursor later = versions_from(key, time_after_all);
         later.entry() != nullptr && time_of(*later.entry()) > row.info.time; later.next()) {
      versions_.erase(*later.entry());
    }
    wire::append_sortable(~millis(row.info.time), place_.assign(key));
    Entry& version = versions_.update(place_);
    version.marks[0] = row.value == nullptr ? 1 : 0;
    if (row.value != nullptr) join_.rows.layout().assign(version.object(), row.value);
    set_timer(row.info.time + join_.retention, key);
  }

  void on_timer(const RecordInfo& info, std::string_view key) override {
    Store::Cursor older = versions_from(key, info.time - join_.retention);
    if (older.entry() != nullptr && older.entry()->marks[0] == 0) older.next();
    for (; older.entry() != nullptr; older.next()) versions_.erase(*older.entry());
  }

  HistoryJoin join_;
  Store& versions_;
  std::string place_;
};

}  // namespace

Edge add_history_join(Graph& graph, Edge questions, Edge table, const HistoryJoin& join) {
  check_duration("the retention of '" + join.name + "'", join.retention);
  StoreDescription store = describe_store(join.name, "a table's versions", join.keys.layout(),
                                          {&join.questions.layout(), &join.rows.layout()});
  store.retention = join.retention;
  return add_processor(graph, "as of",
                       {add_repartition(graph, questions, {join.name + "-left", join.keys, join.questions}),
                        add_repartition(graph, table, {join.name + "-right", join.keys, join.rows})},
                       std::move(store), Ordering::always, [join](TaskContext& context, const OperatorNode& node) {
                         return std::make_unique<History>(context, node, join);
                       });
}

}  // namespace millrace::detail
