#include <millrace/engine/runtime/task.hpp>

#include <algorithm>

#include <fmt/format.h>

#include <millrace/engine/dead_letter/late_redrive.hpp>
#include <millrace/engine/io/task_count.hpp>
#include <millrace/engine/recovery/compatibility.hpp>

namespace millrace::detail {
namespace {

// The operator for a node that reads a topic. The node's inputs send their records through its outlet.
class InputOperator final : public Operator {
  void receive(const Record& record, int /*input*/) override { outlet().send(record); }
};

// For as long as it exists, `thread_progress` says that the thread is working in a task.
class ThreadProgressScope {
 public:
  ThreadProgressScope(const Input& input, bool on_record) {
    input.update_thread_progress();
    thread_progress.on_record.set(on_record);
    if (!on_record) thread_progress.node.set(nullptr);
    thread_progress.beat();
  }
  ThreadProgressScope(const ThreadProgressScope&) = delete;
  ThreadProgressScope& operator=(const ThreadProgressScope&) = delete;
  ~ThreadProgressScope() { thread_progress.node.set(nullptr); }
};

}  // namespace

Task::Task(const Environment& environment, const Subtopology& subtopology, std::int32_t partition,
           StateBackend& backend, const Shared& shared, std::span<const InputCheckpoint> first, bool uses_savepoints)
    : subtopology_(subtopology),
      state_(backend, shared.budget),
      context_{environment, partition, state_, shared.counters, &shared.senders, &shared.progress, shared.global_state},
      firing_budget_(environment.settings.firing_effort, environment.live()) {
  context_.operator_at = [this](std::size_t node) -> Operator& { return *slots_.at(slot_index(node)).op; };
  if (uses_savepoints) context_.savepoint = &savepoint_.emplace(context_, static_cast<Savepoint::Operators&>(*this));
  if (environment.live() && !subtopology.resent.empty()) redrive_reader_.emplace(context_, subtopology);
  Checkpoint resume = Checkpoint::read(backend).value_or(Checkpoint());
  generation_ = resume.inputs.empty() ? new_generation() : resume.generation;
  resume.inputs.insert(resume.inputs.end(), first.begin(), first.end());
  environment.key_evidence->merge(resume.key_evidence);
  stores_ = stores_fed_by(environment.plan, subtopology, resume);
  for (const std::size_t node : subtopology.nodes) add_slot(node, resume);
  std::ranges::copy_if(resume.inputs, std::back_inserter(dormant_), [&](const InputCheckpoint& saved) {
    return std::ranges::count(subtopology.inputs, saved.topic, &PlannedInput::topic) == 0;
  });
  for (InputCheckpoint& input : dormant_) input.is_dormant = true;
  find_missed_input(resume);
  std::ranges::stable_partition(
      inputs_, [&](const auto& input) { return &input.first->planned() == &subtopology.inputs.front(); });
}

void Task::add_slot(std::size_t node, const Checkpoint& resume) {
  const Node& described = context_.environment.plan.graph().nodes[node];
  OperatorSlot& slot = slots_.emplace_back(OperatorSlot{.node = node, .label = described.label.c_str()});
  slot.writes_repartition = std::ranges::any_of(context_.environment.plan.graph().nodes, [&](const Node& other) {
    const auto* repartition = std::get_if<RepartitionNode>(&other.role);
    return repartition != nullptr && repartition->writer == node;
  });
  for (const Edge& edge : described.inputs) slot.parents.push_back(slot_index(edge.from));
  if (described.as_operator() != nullptr) return start_operator(slot);
  slot.op = std::make_unique<InputOperator>();
  open_inputs(*std::ranges::find(subtopology_.inputs, node, &PlannedInput::node), slot, resume);
}

StoreCheckpoint& Task::store_named(const std::string& name) {
  return *std::ranges::find(stores_, name, &StoreCheckpoint::name);
}

// A store that is new, or that has returned to the program, has missed everything that the task has read. So has a
// repartition topic that feeds only such stores.
void Task::find_missed_input(const Checkpoint& resume) {
  std::vector<Time> latest;
  for (OperatorSlot& slot : slots_) {
    Time read = time_before_all;
    for (const Input* input : slot.inputs) {
      read = std::max(read, input->latest_time());
      // Idleness may have closed windows and fired timers beyond the latest record.
      if (within_limit(input->watermark())) read = std::max(read, input->watermark() - Duration(1));
    }
    for (const std::size_t parent : slot.parents) read = std::max(read, latest[parent]);
    latest.push_back(read);

    std::optional<Time> whole_from;
    for (const std::string& name : windowed_stores_behind(context_.environment.plan, slot.node)) {
      std::optional<std::int64_t>& saved = store_named(name).whole_from;
      if (has_run_without(resume, name) && read > no_record_yet) saved = std::max(saved, {millis(read) + 1});
      whole_from = std::min(whole_from.value_or(time_after_all), from_stored(saved));
    }
    slot.input_whole_from = whole_from.value_or(time_before_all);
  }
}

void Task::start_operator(OperatorSlot& slot, const Operator::Successor& successor) {
  const Node& described = context_.environment.plan.graph().nodes[slot.node];
  const OperatorNode& op = *described.as_operator();
  slot.op = successor ? successor() : op.definition->make(context_, op);
  if (slot.op->works_in_background()) background_.push_back(slot.op.get());
  for (int input = 0; input < std::ssize(slot.parents); ++input) {
    std::uint64_t* sent = nullptr;
    for (TaskListener* listener : context_.environment.listeners) {
      if (std::uint64_t* counter = listener->edge_counter(op.index, input)) sent = counter;
    }
    Outlet& outlet = slots_[slot.parents[input]].op->outlet(described.inputs[input].output);
    outlet.connect(*slot.op, input, slot.label, sent);
  }
}

void Task::save() {
  const char* node = thread_progress.node.get();
  for (OperatorSlot& slot : slots_) {
    thread_progress.node.set(slot.label);
    slot.op->flush();
    slot.saved_watermark = slot.watermark;
  }
  thread_progress.node.set(node);
}

// Each `InputOperator` stays, because the inputs refer to its outlet. The new operators are then given the watermarks
// that the old ones had at the savepoint.
void Task::rebuild(Callback<> between) {
  std::vector<Operator::Successor> successors;
  successors.reserve(slots_.size());
  for (const OperatorSlot& slot : slots_) successors.push_back(slot.op->hand_over());
  background_.clear();
  for (OperatorSlot& slot : slots_) slot.parents.empty() ? void(slot.op->outlet() = {}) : slot.op.reset();
  between();
  for (std::size_t index = 0; index < slots_.size(); ++index) {
    if (!slots_[index].op) start_operator(slots_[index], successors[index]);
  }

  for (OperatorSlot& slot : slots_) {
    std::size_t no_effort = 0;
    slot.watermark = slot.saved_watermark;
    if (!slot.parents.empty()) advance(slot, no_effort);
  }
}

void Task::open_inputs(const PlannedInput& planned, OperatorSlot& slot, const Checkpoint& resume) {
  const Environment& environment = context_.environment;
  const bool whole = is_read_whole(environment.topics, subtopology_, environment.live());
  if (!whole && std::ranges::count(subtopology_.inputs_of(context_.partition), &planned) == 0) return;
  const std::int32_t first = whole ? 0 : context_.partition;
  const InputTopic::Traits topic = environment.topics.input(planned.topic).traits();
  const std::shared_ptr<PartitionQueue> queue = SourceInput::queue_for(planned, topic);
  const std::int32_t end = queue ? queue->inputs : whole ? topic.partitions : first + 1;
  for (std::int32_t partition = first; partition < end; ++partition) {
    const InputCheckpoint* saved = resume.find(planned.topic, partition);
    if (planned.source) {
      sources_.push_back(std::make_unique<SourceInput>(context_, planned, partition, slot.op->outlet(), saved));
      if (queue) sources_.back()->join(queue);
      slot.inputs.push_back(sources_.back().get());
    } else {
      const std::int32_t writers =
          count_tasks(environment.topics, environment.plan.subtopologies()[planned.upstream], environment.live());
      repartitions_.push_back(
          std::make_unique<FrameInput>(context_, planned, partition, slot.op->outlet(), saved, writers));
      slot.inputs.push_back(repartitions_.back().get());
    }
    inputs_.emplace_back(slot.inputs.back(), slot.inputs.back()->position());
  }
}

bool Task::pull(Input& input) {
  if (saturated()) return false;
  try {
    const ThreadProgressScope scope(input, true);
    if (!input.pull()) return false;
  } catch (const SourceHalted&) {
    moved_ = firing_ = true;
    throw;
  }
  fire();
  return true;
}

bool Task::pull_redriven() {
  const auto take = [this](const DeadLetter& dead_letter) {
    try {
      redrive(dead_letter);
    } catch (const CannotRedrive& unfit) {
      rewrite_dead_letter(context_, subtopology_.nodes.front(), dead_letter, unfit.what());
    } catch (const SystemFault&) {
      throw;
    } catch (const Error& error) {
      // This is rethrown as a plain `Error`, so that nothing is committed and the message does not suggest the skip
      // command.
      throw Error(
          fmt::format("a dead letter that was sent back has failed again; to set it aside, run with "
                      "--on-bad-record dead-letter. {}",
                      error.what()));
    }
  };
  const auto correct = [this](const Correction& correction) {
    const std::size_t slot = slot_index(context_.environment.plan.node_of_store(correction.store).value_or(SIZE_MAX));
    if (slot < slots_.size()) slots_[slot].op->correct(correction.change);
  };
  if (!redrive_reader_ || saturated() || !redrive_reader_->pull(take, correct)) return false;
  fire();
  return true;
}

void Task::redrive(const DeadLetter& dead_letter) {
  const ThreadProgressScope scope(*inputs_.front().first, false);
  const DeadLetter::Place& place = dead_letter.place;
  if (place.input == to_late) {
    const LateRedrive late(context_, dead_letter, subtopology_);
    const OperatorSlot& filter = slots_[slot_index(late.filter_index())];
    return late.send(filter.op->outlet(1), filter.watermark);
  }
  const std::optional<std::size_t> store = context_.environment.plan.node_of_store(place.name);
  for (const OperatorSlot& slot : slots_) {
    if (place.is_store && slot.node == store && place.input < std::ssize(slot.parents)) {
      const Time watermark = slots_[slot.parents[std::max(place.input, 0)]].watermark;
      if (redrive_if_late(context_, slot.node, dead_letter, watermark)) return;
      if (RecordQueue* queue = slot.op->queue()) return queue->requeue(stored_in(dead_letter), place.input, watermark);
    } else if (!place.is_store && !slot.inputs.empty() && slot.inputs.front()->planned().topic == place.name) {
      Input& input = *slot.inputs.front();
      if (!redrive_if_late(context_, slot.node, dead_letter, input.watermark())) input.redrive(dead_letter);
      return;
    }
  }
  throw CannotRedrive(fmt::format("this program has no '{}'", place.name));
}

Time Task::advance(OperatorSlot& slot, std::size_t& effort) {
  advance_inputs_.clear();
  for (const Input* input : slot.inputs) {
    advance_inputs_.push_back(input->watermark());
    slot.input_whole_from = std::max(slot.input_whole_from, input->whole_from());
  }
  for (const std::size_t parent : slot.parents) {
    advance_inputs_.push_back(slots_[parent].watermark);
    slot.input_whole_from = std::max(slot.input_whole_from, slots_[parent].whole_from);
  }
  slot.whole_from = context_.environment.plan.allows_partial() ? time_before_all : slot.input_whole_from;
  thread_progress.node.set(slot.label);
  return slot.op->advance({advance_inputs_.empty() ? time_after_all : std::ranges::min(advance_inputs_), effort,
                           advance_inputs_, slot.whole_from});
}

void Task::take_turn(std::size_t& effort) {
  wakes_at_ = time_after_all;
  for (OperatorSlot& slot : slots_) {
    slot.watermark = std::max(slot.watermark, advance(slot, effort));
    wakes_at_ = std::min(wakes_at_, slot.op->wakes_at());
  }
}

void Task::fire() {
  const ThreadProgressScope scope(*inputs_.front().first, false);
  const Time began = context_.environment.clock.now();
  std::size_t effort = firing_budget_.amount();
  is_prepared_ =
      is_prepared_ || std::ranges::all_of(slots_, [&](OperatorSlot& slot) { return slot.op->prepare(effort); });
  if (!is_prepared_) {
    moved_ = true;
    return;
  }
  context_.savepoint != nullptr ? savepoint_->take_turn(effort, [this](std::size_t& allowed) { take_turn(allowed); })
                                : take_turn(effort);
  for (Operator* op : background_) op->start_background_work();
  firing_ = effort == 0;
  if (firing_) firing_budget_.adapt(context_.environment.clock.now() - began);
  moved_ = true;
}

std::map<std::size_t, Time> Task::input_watermarks() const {
  std::map<std::size_t, Time> watermarks;
  for (const OperatorSlot& slot : slots_) {
    Time& lowest = watermarks[slot.node] = time_after_all;
    for (const Input* input : slot.inputs) lowest = std::min(lowest, input->watermark());
    for (const std::size_t parent : slot.parents) lowest = std::min(lowest, watermarks.at(slots_[parent].node));
  }
  return watermarks;
}

std::vector<std::pair<std::size_t, Operator*>> Task::operators() {
  std::vector<std::pair<std::size_t, Operator*>> all;
  all.reserve(slots_.size());
  for (const OperatorSlot& slot : slots_) all.emplace_back(slot.node, slot.op.get());
  return all;
}

// An operator's work is due only once the operators before it have passed that watermark on. They may hold the
// watermark back, so their delay is added.
void Task::report_progress(Callback<const Input&, const ProgressNote&> visit) const {
  ProgressNote note{.due_at = time_after_all, .holds_back = time_limit};
  std::vector<Time> read;
  const auto held_back_by = [&](std::size_t index) {
    const Time passed = slots_[index].watermark;
    return within_limit(read[index]) && within_limit(passed) ? std::max(read[index] - passed, Duration()) : Duration();
  };
  for (const OperatorSlot& slot : slots_) {
    Time& lowest = read.emplace_back(time_after_all);
    Duration delay = slot.parents.empty() ? Duration() : time_limit;
    for (const Input* input : slot.inputs) lowest = std::min(lowest, input->watermark());
    for (const std::size_t parent : slot.parents) {
      lowest = std::min(lowest, read[parent]);
      delay = std::min(delay, held_back_by(parent));
    }
    const Time due_at = slot.op->due_at();
    note.due_at = std::min(note.due_at, within_limit(due_at) ? due_at + delay : due_at);
    if (slot.writes_repartition) note.holds_back = std::min(note.holds_back, delay);
  }
  if (note.holds_back == time_limit) note.holds_back = {};
  for (const auto& repartition : repartitions_) visit(*repartition, note);
  for (const auto& source : sources_)
    visit(*source, {note.due_at, source->event_time(), note.holds_back, source->watermarks().is_quiet()});
}

bool Task::finished() const {
  return std::ranges::all_of(slots_, [](const OperatorSlot& slot) { return slot.watermark == time_after_all; });
}

bool Task::uncommitted() const {
  return moved_ || std::ranges::any_of(slots_, [](const OperatorSlot& slot) { return slot.op->holds_output(); });
}

void Task::flush() {
  const ThreadProgressScope scope(*inputs_.front().first, false);
  save();
  moved_ = false;
}

// An output's own watermark may wait for another system, so it is that of its inputs which counts.
std::vector<OutputCheckpoint> Task::output_checkpoints() const {
  std::vector<OutputCheckpoint> outputs;
  for (const OperatorSlot& slot : slots_) {
    const OperatorNode* op = context_.environment.plan.graph().nodes[slot.node].as_operator();
    if (op == nullptr || (!op->writes_rows() && !op->retains_results())) continue;
    Time watermark = op->is_output ? time_after_all : slot.watermark;
    for (const std::size_t parent : slot.parents) watermark = std::min(watermark, slots_[parent].watermark);
    outputs.push_back({slot.label, to_stored(watermark), to_stored(slot.whole_from)});
  }
  return outputs;
}

void Task::collect(Changes& changes) {
  for (const OperatorSlot& slot : slots_) {
    const OperatorNode* op = context_.environment.plan.graph().nodes[slot.node].as_operator();
    if (op != nullptr && op->withholds_partial)
      store_named(op->stores.front().name).whole_from = to_stored(slot.input_whole_from);
  }
  Checkpoint checkpoint{.stores = stores_,
                        .key_evidence = context_.environment.key_evidence->copy(),
                        .generation = generation_,
                        .outputs = output_checkpoints()};
  for (const auto& [input, committed] : inputs_) checkpoint.inputs.push_back(input->checkpoint());

  state_.collect(changes);
  checkpoint.inputs.insert(checkpoint.inputs.end(), dormant_.begin(), dormant_.end());
  checkpoint.add_to(changes);
}

void Task::committed() {
  has_committed_ = true;
  for (auto& [input, committed] : inputs_) committed = input->position();
  for (const OperatorSlot& slot : slots_) slot.op->after_commit();
}

std::vector<std::string> Task::uncommitted_input() const {
  std::vector<std::string> spans;
  for (const auto& [input, committed] : inputs_) {
    if (input->position() == committed) continue;
    spans.push_back(fmt::format("{} up to {}", to_string(Origin{input->planned().topic, input->partition(), committed}),
                                input->position()));
  }
  return spans;
}

std::int64_t Task::backlog() const {
  std::int64_t rows = 0;
  for (const Operator* op : background_) rows += op->backlog();
  return rows;
}

}  // namespace millrace::detail
