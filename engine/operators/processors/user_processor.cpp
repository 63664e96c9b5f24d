// Each of the user's stores has one part, 'v'. An entry's marks are its expiry time, and 1 if it has one. A list
// store also has the part 'b', with an entry for each list that is not empty, whose marks are the list's bounds.
//
// The id of an expiry timer is the store's name, written by `wire::append_bytes`, and then the entry's key. The id of a
// user's timer is an empty name, and then the record's key.
#include <millrace/engine/operators/processors/user_processor.hpp>

#include <deque>

#include <fmt/format.h>

#include <millrace/codec/binary/ordered.hpp>
#include <millrace/core/log.hpp>
#include <millrace/engine/operators/processors/processor.hpp>
#include <millrace/engine/operators/timers/queue_layout.hpp>

namespace millrace::detail {
namespace {

class UserProcessor final : public Processor, private ProcessorCall {
 public:
  UserProcessor(TaskContext& context, const OperatorNode& node, const ProcessorDefinition& definition)
      : Processor(context, node, definition.keys, {{&definition.values}}, definition.outputs), definition_(definition) {
    for (const StoreDescription& store : std::span(node.stores).subspan(1)) {
      stores_.emplace_back(store, context.state.open(store.name, StoredRows::part, *store.rows->objects));
      if (store.signature.kind == list_store_kind)
        stores_.back().bounds = &context.state.open(store.name, 'b', object_type<std::monostate>());
      goes_by_event_time_ |= store.retention.has_value();
    }
  }

 private:
  struct Opened {
    Opened(const StoreDescription& declared, Store& opened)
        : description(declared), store(opened), key(*declared.rows->keys) {}

    [[nodiscard]] std::string bytes_of(const void* object) const {
      std::string bytes;
      if (object != nullptr) append_ordered(description.rows->keys->layout(), object, bytes);
      return bytes;
    }

    [[nodiscard]] std::string prefix_of(const void* first) const {
      std::string bytes;
      append_ordered(*description.rows->keys->layout().layout().fields.front().type, first, bytes);
      return bytes;
    }

    void visit(Entry& entry, Callback<const void*, const void*> visitor) const {
      read_ordered(description.rows->keys->layout(), entry.key(), key.get());
      visitor(key.get(), entry.object());
    }

    const StoreDescription& description;
    Store& store;
    Store* bounds = nullptr;
    Scratch key;
  };

  static std::string timer_id(std::string_view store, std::string_view key) {
    std::string id;
    wire::append_bytes(store, id);
    return id.append(key);
  }

  void call(const ProcessorDefinition::Function& function, const Record& record) {
    record_ = &record;
    sent_ = 0;
    if (function) function(*this);
  }

  // Lateness is checked as a record leaves the queue, so that the check also covers dead letters that are resent.
  void process(const Record& record, int /*input*/) override {
    if (goes_by_event_time_ && record.info.time < record.info.watermark) return process_late(record);
    call(definition_.on_record, record);
  }

  void process_late(const Record& record) {
    const RecordInfo& info = record.info;
    note_shortfall(context_.counters, info, info.watermark - info.time);
    const std::uint64_t count = count_late(context_, info);
    if (definition_.late_output) return outlet(*definition_.late_output).send(record);
    if (log::worth_repeating(count)) {
      log::warning(fmt::format(
          "processor '{}' gets late record {} at {} out of time order: its time is {} and the watermark was {}. To "
          "keep the order, raise --max-delay, or set such records aside with the processor's late()",
          name(), count, to_string(info.origin), to_string(info.time), to_string(info.watermark)));
    }
    call(definition_.on_record, record);
  }

  void on_wall_timer(const RecordInfo& info, std::string_view id) override {
    call(definition_.on_wall_timer, {info, key_from(id.substr(1)), nullptr});
  }

  void on_timer(const RecordInfo& info, std::string_view id) override {
    wire::Reader reader(id);
    const std::string_view store = reader.bytes();
    if (store.empty()) return call(definition_.on_timer, {info, key_from(reader.rest()), nullptr});
    for (Opened& opened : stores_) {
      Entry* entry = opened.description.name == store ? opened.store.find(reader.rest()) : nullptr;
      if (entry == nullptr || entry->marks[1] == 0) continue;
      const Time expiry = time_at(entry->marks[0]);
      expiry > info.time ? Processor::set_timer(expiry, id) : opened.store.erase(*entry);
    }
  }

  [[nodiscard]] const Record& record() const override { return *record_; }
  [[nodiscard]] Time effective_time() const override { return Processor::effective_time(); }
  [[nodiscard]] Time now() const override { return Processor::now(); }

  void send(int output, const void* value) override {
    outlet(output).send({branched(record_->info, sent_++, branch_), record_->key, value});
  }

  void set_timer(TimerKind kind, Time time, bool cancel) override {
    const bool wall = kind == TimerKind::wall_clock;
    if (!(wall ? definition_.on_wall_timer : definition_.on_timer)) {
      throw Error(
          fmt::format("processor '{}' sets a timer, but has no {}()", name(), wall ? "on_wall_timer" : "on_timer"));
    }
    const std::string id = timer_id("", bytes_of(record_->key));
    if (cancel) return wall ? cancel_wall_timer(time, id) : cancel_timer(time, id);
    wall ? void(set_wall_timer(time, id)) : Processor::set_timer(time, id);
  }

  [[nodiscard]] const void* find(std::size_t store, const void* key) override {
    Entry* entry = stores_[store].store.find(stores_[store].bytes_of(key));
    return entry != nullptr ? entry->object() : nullptr;
  }

  void* update(std::size_t store, const void* key, Time from) override {
    Opened& opened = stores_[store];
    Entry& entry = opened.store.update(opened.bytes_of(key));
    const std::optional<Duration> retention = opened.description.retention;
    if (!retention) {
      entry.marks = {};
      return entry.object();
    }
    if (!within_limit(from))
      throw Error(fmt::format("a time in store '{}' is beyond the limit of 2^60 ms", opened.description.name));
    const Time expiry = from + *retention;
    if (entry.marks[1] == 0 || millis(expiry) < entry.marks[0]) {
      Processor::set_timer(expiry, timer_id(opened.description.name, entry.key()));
    }
    entry.marks = {millis(expiry), 1};
    return entry.object();
  }

  void erase(std::size_t store, const void* key) override {
    if (Entry* entry = stores_[store].store.find(stores_[store].bytes_of(key))) stores_[store].store.erase(*entry);
  }

  void scan(std::size_t store, const void* from, const void* to, std::size_t most,
            Callback<const void*, const void*> visit) override {
    Opened& opened = stores_[store];
    const std::string start = opened.bytes_of(from);
    const std::string end = opened.bytes_of(to);
    // Limit the scan to the bounds' common prefix. Otherwise it would skip through the deleted entries beyond its end.
    const auto shared = static_cast<std::size_t>(std::ranges::mismatch(start, end).in1 - start.begin());
    for (Store::Cursor cursor = opened.store.scan(start, shared); cursor.entry() != nullptr && most-- > 0;
         cursor.next()) {
      if (to != nullptr && cursor.entry()->key() >= end) break;
      opened.visit(*cursor.entry(), visit);
    }
  }

  void scan_under(std::size_t store, const void* first, const void* from, std::size_t most,
                  Callback<const void*, const void*> visit) override {
    const Opened& opened = stores_[store];
    const std::string prefix = opened.prefix_of(first);
    for (Store::Cursor cursor = opened.store.scan(from != nullptr ? opened.bytes_of(from) : prefix, prefix.size());
         cursor.entry() != nullptr && most-- > 0; cursor.next()) {
      opened.visit(*cursor.entry(), visit);
    }
  }

  void erase_under(std::size_t store, const void* first) override {
    const Opened& opened = stores_[store];
    const std::string prefix = opened.prefix_of(first);
    opened.store.erase_all(prefix);
  }

  [[nodiscard]] std::array<std::int64_t, 2> list_bounds(std::size_t store, const void* first) override {
    const Entry* entry = stores_[store].bounds->find(stores_[store].prefix_of(first));
    return entry != nullptr ? entry->marks : std::array<std::int64_t, 2>{};
  }

  void set_list_bounds(std::size_t store, const void* first, std::array<std::int64_t, 2> bounds) override {
    Store& all = *stores_[store].bounds;
    Entry& entry = all.put(stores_[store].prefix_of(first));
    entry.marks = bounds;
    if (bounds[0] == bounds[1]) all.erase(entry);
  }

  const ProcessorDefinition& definition_;
  bool goes_by_event_time_ = definition_.in_time_order;
  std::deque<Opened> stores_;
  const Record* record_ = nullptr;
  std::int64_t sent_ = 0;
  std::string branch_;
};

class UserProcessorDefinition final : public OperatorDefinition {
 public:
  explicit UserProcessorDefinition(std::shared_ptr<const ProcessorDefinition> processor)
      : processor_(std::move(processor)) {}

  [[nodiscard]] std::unique_ptr<Operator> make(TaskContext& context, const OperatorNode& node) const override {
    return std::make_unique<UserProcessor>(context, node, *processor_);
  }

  void check(const Graph& /*graph*/, const OperatorNode& node) const override {
    if (!processor_->on_record)
      throw SetupError(fmt::format("processor '{}' needs an on_record()", node.stores.front().name));
  }

 private:
  std::shared_ptr<const ProcessorDefinition> processor_;
};

// A user's store can be moved only if its keys are the records' keys, or begin with them.
std::optional<StateLayout> user_store_layout(const ObjectType& keys, const OperatorNode& node,
                                             const StoreDescription& store) {
  if (store.name != node.stores.front().name) {
    const Type* first = &store.rows->keys->layout();
    while (first != &keys.layout() && (first->kind == Kind::tuple || first->kind == Kind::record) &&
           !first->layout().fields.empty())
      first = first->layout().fields.front().type;
    if (first != &keys.layout()) return std::nullopt;
    return StateLayout{&keys, keyed_parts("vb")};
  }
  const auto move_timers = [&node](StoreMove& move) {
    move.scan('t', "", [&](std::string_view key, std::string_view value) {
      wire::Reader id(key);
      id.take(2 * wire::sortable_size);
      const std::string owner(id.bytes());
      if (!owner.empty() && std::ranges::count(node.stores, owner, &StoreDescription::name) == 0) return;
      const std::int32_t task =
          owner.empty() ? move.task_for(id.rest()) : move.task_in(owner, id.rest(), move.old_task());
      move.put(task, 't', key, value);
    });
  };
  constexpr std::size_t empty_name_size = 1;
  return StateLayout{&keys, held_record_parts() + PartRules{{"t", move_timers}} + keyed_timers("w", empty_name_size)};
}

}  // namespace

Edge add_user_processor(Graph& graph, Edge input, const std::string& name,
                        const std::shared_ptr<const ProcessorDefinition>& definition) {
  StoreDescription own =
      describe_store(name, {"processor", "a processor"}, definition->keys.layout(), {&definition->values.layout()});
  const Edge edge = graph.add({"process " + name,
                               {input},
                               OperatorNode{.definition = std::make_shared<UserProcessorDefinition>(definition),
                                            .stores = {std::move(own)},
                                            .ordering = Ordering::on_demand,
                                            .needs_keys = true}});
  return with_layouts(graph, edge, [&keys = definition->keys](const Graph&, const auto& node, const auto& store) {
    return user_store_layout(keys, node, store);
  });
}

std::size_t add_user_store(Graph& graph, Edge processor, const UserStore& store) {
  OperatorNode& node = graph.operator_at(processor);
  StoreDescription description = describe_store(store.name, store.kind, store.keys.layout(), {&store.values->layout()});
  description.rows = {&store.keys, store.values};
  description.types = store.types;
  description.reading_advice = store.reading_advice;
  if (store.retention) {
    check_duration("a store's time to live or retention", *store.retention, Duration(1));
    description.retention = store.retention;
    node.ordering = Ordering::always;
  }
  node.stores.push_back(std::move(description));
  return node.stores.size() - 2;
}

}  // namespace millrace::detail
