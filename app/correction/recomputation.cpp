#include <millrace/app/correction/recomputation.hpp>

#include <algorithm>
#include <cctype>

#include <millrace/app/correction/read_model_rows.hpp>
#include <millrace/app/correction/retained_rows.hpp>
#include <millrace/app/correction/topic_rows.hpp>

namespace millrace::detail {
namespace {

// Whether the text has a date such as 2026-04-10. To name a window that is shorter than a day, it needs a time too.
bool shows_window(std::string_view text, Duration length) {
  const auto matches = [](unsigned char letter, unsigned char wanted) {
    return wanted == '0' ? std::isdigit(letter) != 0 : wanted == '?' || letter == wanted;
  };
  const std::string_view form = length < std::chrono::days(1) ? "0000-00-00?00:00" : "0000-00-00";
  return !std::ranges::search(text, form, matches).empty();
}

class TopicRecomputation final : public Recomputation, private OutputTopic {
 public:
  TopicRecomputation(const PlannedOutput& planned, ClusterAccess& cluster, const ChangelogFacts& facts,
                     StateBackends& temporary)
      : Recomputation(temporary),
        topic_(planned.nodes.front()->sink->topic),
        has_updates_(std::ranges::any_of(planned.nodes, [](const OperatorNode* node) { return node->sink->updates; })),
        output_(cluster, topic_, facts.producers) {}

  KeyedOutput& output() override { return output_; }
  void attach(Replay::Capture& capture) override { capture.topics[topic_] = this; }

 private:
  [[nodiscard]] Traits traits() const override { return {.partitions = output_.partitions()}; }

  // A record's Kafka timestamp is never later than its writing.
  [[nodiscard]] bool misdates_early_results() const override { return has_updates_; }

  void write(const OutRecord& record) override {
    if (!record.key || !wants(record.time.value_or(time_before_all))) return;
    if (!record.value) return erase(std::string(*record.key));
    put(TopicRows::row_of(record, output_.partitions()));
  }

  std::string topic_;
  bool has_updates_;
  TopicRows output_;
};

class ReadModelRecomputation final : public Recomputation {
 public:
  ReadModelRecomputation(const PlannedOutput& planned, ClusterAccess& cluster, const ChangelogFacts& facts,
                         StateBackends& temporary)
      : Recomputation(temporary),
        name_(read_model_of(*planned.nodes.front())->name),
        facts_(facts),
        output_(cluster, planned, facts.version_for_new_rows) {}

  KeyedOutput& output() override { return output_; }

  void attach(Replay::Capture& capture) override {
    auto& collect = capture.operators.of<ReadModelSettings>().collect;
    collect = [this, others = collect](const std::string& name, const Record& change) {
      if (name != name_) return others ? others(name, change) : void();
      if (wants(change.info.time)) changes_.push_back(output_.encode(change));
      if (changes_.size() == most_changes) take_changes();
    };
  }

  RowTable& finish() override {
    take_changes();
    return Recomputation::finish();
  }

 private:
  static constexpr std::size_t most_changes = 2000;

  void narrow(Difference::Scope& scope, const OutputProgress& /*progress*/) const override {
    if (const auto waiting = facts_.oldest_waiting.find(name_); waiting != facts_.oldest_waiting.end())
      scope.closed_until = std::min(scope.closed_until, waiting->second);
  }

  // A failure is not the fault of the record that has filled the batch, so it must not make that a dead letter.
  void take_changes() {
    try {
      output_.preview(changes_);
    } catch (const Error& error) {
      throw SystemFault(error.what());
    }
    for (const OutputRow& row : std::exchange(changes_, {})) row.content.empty() ? erase(row.id) : put(row);
  }

  std::string name_;
  const ChangelogFacts& facts_;
  ReadModelRows output_;
  std::vector<OutputRow> changes_;
};

class RetainedRecomputation final : public Recomputation {
 public:
  RetainedRecomputation(const OperatorNode& node, ClusterAccess& cluster, StateBackends& temporary)
      : Recomputation(temporary), store_(node.stores.front()), output_(cluster, node, temporary) {}

  KeyedOutput& output() override { return output_; }

  [[nodiscard]] Answer may_delete() const override { return Answer::yes; }

  void attach(Replay::Capture& capture) override {
    auto& collect = capture.operators.of<RetainedSettings>().collect;
    collect = [this, others = collect](const std::string& name, const RetainedEntry& entry) {
      if (name != store_.name) return others ? others(name, entry) : void();
      if (const OutputRow row = output_.row_of(entry); wants(row.time)) put(row);
    };
  }

 private:
  void narrow(Difference::Scope& scope, const OutputProgress& progress) const override {
    scope.from = std::max(scope.from, held_back(progress.highest_watermark, *store_.retention));
  }

  const StoreDescription& store_;
  RetainedRows output_;
};

}  // namespace

std::unique_ptr<Recomputation> Recomputation::of(const PlannedOutput& output, ClusterAccess& cluster,
                                                 const ChangelogFacts& facts, StateBackends& temporary) {
  const OperatorNode& node = *output.nodes.front();
  if (node.sink) return std::make_unique<TopicRecomputation>(output, cluster, facts, temporary);
  if (node.is_output) return std::make_unique<ReadModelRecomputation>(output, cluster, facts, temporary);
  return std::make_unique<RetainedRecomputation>(node, cluster, temporary);
}

// A session keeps its key when its end changes, and the misdated row of an open window can seem to be in the range.
void Recomputation::choose_range(const Settings& settings, const OutputProgress& progress,
                                 const UpstreamWindows& windows) {
  windows_ = windows;
  scope_ = {
      .from = settings.reprocess_from, .closed_until = progress.watermark, .is_sole_writer = settings.sole_writer};
  scope_.compares_outside = windows.has_sessions;
  narrow(scope_, progress);
  scope_.to = std::min(settings.reprocess_to, scope_.closed_until);
  collects_all_ =
      windows.has_sessions || (misdates_early_results() && scope_.to > held_back(progress.watermark, windows.longest));
}

void Recomputation::put(const OutputRow& row) {
  if (!first_time_) first_time_ = row.time;
  has_several_times_ |= row.time != *first_time_;
  has_undated_keys_ |= !shows_window(row.id, windows_.longest);
  if (!has_reused_keys_) {
    const std::optional<OutputRow> earlier = rows_.find(row.id);
    has_reused_keys_ = earlier && earlier->time != row.time;
  }
  rows_.put(row);
}

// The plan does not say what a codec or an SQL table puts into its keys, so the results must show it. Sessions need no
// such proof, because all their history is replayed.
Recomputation::Answer Recomputation::may_delete() const {
  if (windows_.has_sessions) return Answer::yes;
  if (has_undated_keys_) return has_several_times_ && !has_reused_keys_ ? Answer::probably : Answer::no;
  return windows_.cumulates || !has_reused_keys_ ? Answer::yes : Answer::no;
}

}  // namespace millrace::detail
