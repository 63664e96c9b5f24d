#include <millrace/app/correction/recomputation.hpp>

#include <millrace/app/correction/read_model_rows.hpp>
#include <millrace/app/correction/retained_rows.hpp>
#include <millrace/app/correction/topic_rows.hpp>

namespace millrace::detail {
namespace {

class TopicRecomputation final : public Recomputation, private OutputTopic {
 public:
  TopicRecomputation(const std::string& topic, ClusterAccess& cluster, const ChangelogFacts& facts,
                     StateBackends& temporary)
      : Recomputation(temporary), topic_(topic), output_(cluster, topic, facts.producers) {}

  KeyedOutput& output() override { return output_; }
  void attach(Replay::Capture& capture) override { capture.topics[topic_] = this; }

 private:
  [[nodiscard]] Traits traits() const override { return {.partitions = output_.partitions()}; }

  void write(const OutRecord& record) override {
    const Time time = record.time.value_or(time_before_all);
    if (!record.key || time < from || (time >= to && !needs_later_keys)) return;
    if (!record.value) return rows.erase(std::string(*record.key));
    put(TopicRows::row_of(record, output_.partitions()));
  }

  std::string topic_;
  TopicRows output_;
};

class ReadModelRecomputation final : public Recomputation {
 public:
  ReadModelRecomputation(const ReadModelNode& model, ClusterAccess& cluster, const ChangelogFacts& facts,
                         StateBackends& temporary)
      : Recomputation(temporary), name_(model.name), facts_(facts), output_(cluster, model) {}

  KeyedOutput& output() override { return output_; }

  void limit_range(const OutputProgress& progress) override {
    Recomputation::limit_range(progress);
    if (const auto waiting = facts_.oldest_waiting.find(name_); waiting != facts_.oldest_waiting.end())
      to = std::min(to, waiting->second);
  }

  void attach(Replay::Capture& capture) override {
    auto& collect = capture.operators.of<ReadModelSettings>().collect;
    collect = [this, others = collect](const std::string& name, const Record& change) {
      if (name != name_) return others ? others(name, change) : void();
      if (wants(change.info.time)) changes_.push_back(output_.encode(change));
      if (changes_.size() == most_changes) finish();
    };
  }

  // A failure is not the fault of the record that has filled the batch, so it must not make that a dead letter.
  void finish() override {
    try {
      output_.preview(changes_);
    } catch (const Error& error) {
      throw SystemFault(error.what());
    }
    for (const OutputRow& row : std::exchange(changes_, {})) row.content.empty() ? rows.erase(row.id) : put(row);
  }

 private:
  static constexpr std::size_t most_changes = 2000;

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

  void limit_range(const OutputProgress& progress) override {
    Recomputation::limit_range(progress);
    from = std::max(from, held_back(progress.highest_watermark, *store_.retention));
  }

  void attach(Replay::Capture& capture) override {
    auto& collect = capture.operators.of<RetainedSettings>().collect;
    collect = [this, others = collect](const std::string& name, const RetainedEntry& entry) {
      if (name != store_.name) return others ? others(name, entry) : void();
      if (const OutputRow row = output_.row_of(entry); wants(row.time)) rows.put(row);
    };
  }

 private:
  const StoreDescription& store_;
  RetainedRows output_;
};

}  // namespace

std::unique_ptr<Recomputation> Recomputation::of(const PlannedOutput& output, ClusterAccess& cluster,
                                                 const ChangelogFacts& facts, StateBackends& temporary) {
  const OperatorNode& node = *output.nodes.front();
  if (node.sink) return std::make_unique<TopicRecomputation>(node.sink->topic, cluster, facts, temporary);
  if (const ReadModelNode* model = read_model_of(node))
    return std::make_unique<ReadModelRecomputation>(*model, cluster, facts, temporary);
  return std::make_unique<RetainedRecomputation>(node, cluster, temporary);
}

void Recomputation::put(const OutputRow& row) {
  if (!has_reused_keys) {
    const std::optional<OutputRow> earlier = rows.find(row.id);
    has_reused_keys = earlier && earlier->time != row.time;
  }
  rows.put(row);
}

}  // namespace millrace::detail
