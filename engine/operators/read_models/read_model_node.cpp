// A read model's store holds the rows that are still to be written. Its parts:
//
//   'r'  The waiting rows. Key: the row's key, in the ordered encoding. Marks: the row's version, and its state.
//        Object: the row's value. The state's lowest bit is 1 for a delete. Its other bits are the row's event time
//        plus 2^60 + 1, or zero if that time is not known.
//   'e'  The last committed version of each waiting row whose latest version is not yet committed, laid out as in 'r'.
//   'p'  Under the key "count", the marks are the last version given out and the number of waiting rows.
//
// A worker takes its versions from the wall clock, in microseconds, whenever the clock is ahead of the last version.
// Versions therefore keep rising after a reset. A replay counts its versions from 1, so a worker's row always replaces
// a replay's row.
#include <millrace/engine/operators/read_models/read_model_node.hpp>

#include <algorithm>
#include <ranges>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <millrace/codec/binary/ordered.hpp>
#include <millrace/engine/context/context.hpp>
#include <millrace/engine/operators/async/async_settings.hpp>
#include <millrace/engine/operators/read_models/sink_writer.hpp>
#include <millrace/state/task_state.hpp>

namespace millrace::detail {
namespace {

constexpr std::string_view counts_key = "count";
constexpr std::size_t most_rows_in_batch = 2000;
constexpr std::size_t most_rows_visited = 20'000;
constexpr std::size_t batch_bytes = std::size_t{4} << 20;

constexpr std::int64_t time_offset = time_limit.count() + 1;

std::int64_t state_of(const Record& record) {
  const std::int64_t time = within_limit(record.info.time) ? millis(record.info.time) + time_offset : 0;
  return 2 * time + (record.value == nullptr ? 1 : 0);
}

class RowWriter final : public Operator {
 public:
  RowWriter(TaskContext& context, const ReadModelNode& node)
      : context_(context),
        environment_(context.environment),
        counters_(context.counters),
        node_(node),
        is_written_(environment_.live() ||
                    std::ranges::count(environment_.settings.operators.of<ReadModelSettings>().filled, node.name) > 0),
        rows_(context.state.open(node.name, waiting_rows_part, node.values)),
        earlier_(context.state.open(node.name, 'e', node.values)),
        progress_(context.state.open(node.name, 'p', object_type<std::monostate>())),
        last_version_(counts()[0]) {}

  void receive(const Record& record, int /*input*/) override {
    if (!is_written_) {
      if (const auto& collect = environment_.settings.operators.of<ReadModelSettings>().collect)
        collect(node_.name, record);
      return;
    }
    key_.clear();
    append_ordered(node_.keys.layout(), record.key, key_);
    node_.destination->check(record.key, key_.size());
    if (record.value != nullptr) node_.destination->check_value(record.value);
    auto& [last, waiting] = progress_.update(counts_key).marks;
    last_version_ = last = std::max(last + 1, environment_.live() ? millis(environment_.clock.now()) * 1000 : 0);
    Entry& row = rows_.update(key_);
    if (row.marks[0] == 0) {
      ++waiting;
    } else if (environment_.live() && row.marks[0] <= committed_through_) {
      // Keep the last committed version. Only committed rows are written, so a key that changes constantly would
      // otherwise starve.
      Entry& kept = earlier_.update(key_);
      kept.marks = row.marks;
      node_.values.layout().assign(kept.object(), row.object());
    }
    row.marks = {last, state_of(record)};
    if (record.value != nullptr) node_.values.layout().assign(row.object(), record.value);
  }

  // Holds the watermark back while rows wait, so that a replay does not end before they are written.
  Time advance(const Advance& advance) override {
    if (batch_ && batch_->done) complete_batch();
    if (!environment_.live()) after_commit();
    waiting_ = counts()[1];
    return waiting_ > 0 ? time_before_all : advance.watermark;
  }

  [[nodiscard]] bool works_in_background() const override { return true; }

  void start_background_work() override {
    if (batch_ || !needs_turn()) return;
    if (!resume_key_) has_new_commits_ = false;
    failed_at_.reset();
    batch_ = std::make_shared<WriteBatch>();
    batch_->application = environment_.plan.app_id();
    fill_batch();
    batch_->wake = environment_.wake;
    if (batch_->changes.empty()) {
      batch_.reset();
    } else if (environment_.settings.operators.of<AsyncSettings>().calls_inline) {
      node_.writer->attempt(*batch_);
      if (!batch_->done) postpone_retry();
    } else {
      node_.writer->submit(batch_);
    }
  }

  [[nodiscard]] bool needs_turn() const override {
    return batch_ ? batch_->done.load() : resume_key_ || has_new_commits_ || may_retry();
  }
  [[nodiscard]] std::int64_t backlog() const override { return waiting_; }
  void after_commit() override {
    has_new_commits_ |= std::exchange(committed_through_, last_version_) != last_version_;
  }

  [[nodiscard]] Successor hand_over() override {
    return [&context = context_, &node = node_, batch = batch_, resume_key = resume_key_,
            committed_through = committed_through_] {
      auto next = std::make_unique<RowWriter>(context, node);
      next->batch_ = batch;
      next->resume_key_ = resume_key;
      next->committed_through_ = committed_through;
      // The rollback may have brought back rows that had been written.
      next->has_new_commits_ = true;
      return next;
    };
  }

 private:
  [[nodiscard]] std::array<std::int64_t, 2> counts() {
    const Entry* entry = progress_.find(counts_key);
    return entry != nullptr ? entry->marks : std::array<std::int64_t, 2>{};
  }

  // Each batch resumes where the last one ended, so that every key gets its turn even if there is a backlog.
  void fill_batch() {
    Store::Cursor cursor = rows_.scan(resume_key_.value_or(""));
    for (std::size_t visited = 0, bytes = 0; cursor.entry() != nullptr; cursor.next()) {
      Entry* row = cursor.entry();
      if (++visited > most_rows_visited || batch_->changes.size() == most_rows_in_batch || bytes > batch_bytes) {
        resume_key_ = row->key();
        return;
      }
      if (row->marks[0] > committed_through_) row = earlier_.find(row->key());
      if (row == nullptr) continue;
      void* key = batch_->objects.emplace_back(node_.keys).get();
      read_ordered(node_.keys.layout(), row->key(), key);
      void* value = row->marks[1] % 2 == 0 ? batch_->objects.emplace_back(node_.values).get() : nullptr;
      if (value != nullptr) node_.values.layout().assign(value, row->object());
      batch_->changes.push_back({key, value, row->marks[0], time_of_waiting_row(row->marks), batch_->application});
      bytes += row->key().size() + heap_bytes(node_.values.layout(), row->object());
    }
    resume_key_.reset();
  }

  // Used only when writes run on the task's own thread. The next attempt waits until a row changes or the clock moves.
  void postpone_retry() {
    batch_.reset();
    resume_key_.reset();
    failed_at_ = environment_.clock.now();
  }

  [[nodiscard]] bool may_retry() const { return failed_at_ && *failed_at_ != environment_.clock.now(); }

  void complete_batch() {
    if (batch_->permanent_error) {
      throw SystemFault(fmt::format("read model '{}' cannot be written: {}. Its rows are kept for the next start",
                                    node_.name, *batch_->permanent_error));
    }
    counters_.written += batch_->changes.size();
    for (const Destination::Change& change : batch_->changes) {
      key_.clear();
      append_ordered(node_.keys.layout(), change.key, key_);
      Entry* kept = earlier_.find(key_);
      if (kept != nullptr && kept->marks[0] <= change.version) earlier_.erase(*kept);
      Entry* row = rows_.find(key_);
      if (row == nullptr || row->marks[0] != change.version) continue;
      rows_.erase(*row);
      --progress_.update(counts_key).marks[1];
    }
    batch_.reset();
  }

  TaskContext& context_;
  const Environment& environment_;
  Counters& counters_;
  const ReadModelNode& node_;
  bool is_written_;
  Store& rows_;
  Store& earlier_;
  Store& progress_;
  /// Copies of the two stored counts, for the methods that may not use the stores.
  std::int64_t last_version_;
  std::int64_t waiting_ = 0;
  std::int64_t committed_through_ = 0;
  /// Whether rows have been committed since the last pass over the store began.
  bool has_new_commits_ = false;
  /// The key at which the current pass over the store resumes. Empty between passes.
  std::optional<std::string> resume_key_;
  std::shared_ptr<WriteBatch> batch_;
  std::optional<Time> failed_at_;
  std::string key_;
};

class ReadModelDefinition final : public OperatorDefinition {
 public:
  explicit ReadModelDefinition(ReadModelNode described) : model(std::move(described)) {}

  [[nodiscard]] std::unique_ptr<Operator> make(TaskContext& context, const OperatorNode& /*node*/) const override {
    return std::make_unique<RowWriter>(context, model);
  }

  const ReadModelNode model;
};

}  // namespace

void add_read_model(Graph& graph, std::vector<Edge> inputs, ReadModelNode node) {
  node.writer = std::make_shared<SinkWriter>(node.name, node.destination);
  const StoreDescription store = describe_store(node.name, {"read-model-backlog", "the read model's backlog"},
                                                node.keys.layout(), {&node.values.layout()});
  const std::string label = "read model " + node.name;
  graph.add({label, std::move(inputs),
             OperatorNode{.definition = std::make_shared<ReadModelDefinition>(std::move(node)),
                          .stores = {store},
                          .only_buffers = true,
                          .needs_keys = true,
                          .is_output = true}});
}

const ReadModelNode* read_model_of(const OperatorNode& node) {
  const auto* definition = node.defined_as<ReadModelDefinition>();
  return definition != nullptr ? &definition->model : nullptr;
}

Time time_of_waiting_row(const std::array<std::int64_t, 2>& marks) {
  return marks[1] < 2 ? time_before_all : time_at(marks[1] / 2 - time_offset);
}

void check_fills(const Plan& plan, const std::vector<std::string>& names, const PlanOptions& options) {
  std::map<std::string, Destination*> known;
  for (const OperatorNode* op : plan.graph().operators()) {
    if (const ReadModelNode* model = read_model_of(*op)) known[model->name] = model->destination.get();
  }
  for (const std::string& name : names) {
    if (!known.contains(name))
      throw SetupError(fmt::format("--fill: there is no read model '{}'; this program has: {}", name,
                                   fmt::join(std::views::keys(known), ", ")));
    if (options.from != time_before_all || options.to != time_after_all)
      throw SetupError("--fill needs all of the history; drop --from and --to");
    if (!known.at(name)->is_empty())
      throw SetupError(
          fmt::format("--fill: read model '{}' holds rows, or versions in NAME_versions or PREFIX#versions; empty "
                      "both, or give it a new target",
                      name));
  }
}

}  // namespace millrace::detail
