// A left row stays in the task of its own key, and subscribes to the right row that it refers to. The right row's task
// answers at once, and again whenever that row changes. Each subscription has a number, so that answers to an older
// subscription can be recognized and dropped.
//
// The parts of the store NAME, in the left row's task:
//
//   'l'  key: the left row's key; marks: the number of its subscription, and 1 if it has a result; object: the row
//   'k'  key: the left row's key; object: a string, the right key to which the row has subscribed
//   'p'  one entry, with an empty key; marks: the last subscription number
//
// The parts of the store NAME-foreign, in the right row's task:
//
//   'r'  key: the right row's key; object: a string, the row in the stored format
//   's'  key: the right row's key, then the left row's key; marks: the left row's task, and the subscription's number
//   'f'  changes that have not yet been sent to all subscribers. Key: the right row's key; object: two strings, the
//        change's info and the key in 's' at which to continue
#include <millrace/codec/binary/ordered.hpp>
#include <millrace/engine/graph/stored_value.hpp>
#include <millrace/engine/operators/joins/join.hpp>
#include <millrace/engine/operators/joins/join_keys.hpp>
#include <millrace/engine/operators/joins/join_reader.hpp>
#include <millrace/engine/operators/processors/processor.hpp>
#include <millrace/engine/shuffle/repartition.hpp>
#include <millrace/engine/transfer/state_layout.hpp>

namespace millrace::detail {
namespace {

/// The key of this record is the right row's key.
struct Subscription {
  Bytes left_key;
  std::int32_t task = 0;
  /// Zero ends the subscription.
  std::int64_t number = 0;
};

/// The key of this record is the left row's key, as bytes.
struct Answer {
  std::int32_t task = 0;
  std::int64_t number = 0;
  /// The right row in the stored format. Empty if there is no such row.
  Bytes row;
};

}  // namespace
}  // namespace millrace::detail

BOOST_HANA_ADAPT_STRUCT(millrace::detail::Subscription, left_key, task, number);
BOOST_HANA_ADAPT_STRUCT(millrace::detail::Answer, task, number, row);

namespace millrace::detail {
namespace {

// Sends the result for a left row. If the row no longer has a result, deletes the one that was sent before.
void send_result(const Join& join, const Outlet& outlet, const RecordInfo& info, const void* key, Store& rows,
                 Entry& left, const void* right) {
  const bool has_result = join.yields(true, right != nullptr);
  const bool had_result = left.marks[1] != 0;
  if (has_result != had_result) {
    rows.will_change(left);
    left.marks[1] = has_result ? 1 : 0;
  }
  if (has_result) return join.combine(outlet, info, key, left.object(), right);
  if (had_result) outlet.send({info, key, nullptr});
}

/// Output 0 has the results that need no answer, and output 1 the subscriptions.
class Subscriber final : public Processor {
 public:
  Subscriber(TaskContext& context, const OperatorNode& node, const Join& join, const JoinSides& sides)
      : Processor(context, node, join.keys, {{&join.left, InputSpec::Kind::rows}}, 2),
        join_(join),
        keys_(context, sides),
        rows_(open('l', join.left)),
        referred_(open('k', object_type<std::string>())),
        progress_(open('p', object_type<std::monostate>())),
        right_key_(join.right_keys) {}

 private:
  void process(const Record& record, int /*input*/) override {
    const std::string_view key = bytes_of(record.key);
    target_.clear();
    const bool refers = record.value != nullptr && join_.refer(record, target_) && keys_.can_match(target_, 0);
    Entry* old = referred_.find(key);
    if (old != nullptr && (!refers || old->as<std::string>() != target_)) {
      subscribe(record.info, key, old->as<std::string>(), 0);
      referred_.erase(*std::exchange(old, nullptr));
    }
    if (record.value == nullptr) {
      Entry* row = rows_.find(key);
      if (row == nullptr) return;
      if (row->marks[1] != 0) outlet().send(record);
      return rows_.erase(*row);
    }
    Entry& row = rows_.update(key);
    join_.left.layout().assign(row.object(), record.value);
    row.marks[0] = ++progress_.update("").marks[0];
    if (!refers) return send_result(join_, outlet(), record.info, record.key, rows_, row, nullptr);
    if (old == nullptr) referred_.update(key).as<std::string>() = target_;
    subscribe(record.info, key, target_, row.marks[0]);
  }

  void subscribe(const RecordInfo& info, std::string_view key, std::string_view target, std::int64_t number) {
    read_ordered(join_.right_keys.layout(), target, right_key_.get());
    const Subscription subscription{{std::string(key)}, context_.partition, number};
    outlet(1).send({info, right_key_.get(), &subscription});
  }

  Join join_;
  JoinKeys keys_;
  Store& rows_;
  Store& referred_;
  Store& progress_;
  Scratch right_key_;
  std::string target_;
};

/// Input 0 has the subscriptions, and input 1 the right rows.
class Publisher final : public Processor {
 public:
  Publisher(TaskContext& context, const OperatorNode& node, const Join& join, const JoinSides& sides)
      : Processor(context, node, join.right_keys,
                  {{&object_type<Subscription>()}, {&join.right, InputSpec::Kind::rows}}),
        layout_(join.right.layout()),
        keys_(context, sides),
        rows_(open('r', object_type<std::string>())),
        subscribers_(open('s', object_type<std::monostate>())),
        changes_(open('f', object_type<Change>())) {}

 private:
  using Change = std::pair<std::string, std::string>;
  static constexpr std::size_t answers_on_arrival = 32;

  void process(const Record& record, int input) override {
    const std::string key(bytes_of(record.key));
    input == 0 ? subscribe(record.info, key, record.value_as<Subscription>()) : change(record, key);
  }

  void subscribe(const RecordInfo& info, const std::string& key, const Subscription& subscription) {
    const std::string place = key + subscription.left_key.data;
    if (subscription.number == 0) {
      if (Entry* entry = subscribers_.find(place)) subscribers_.erase(*entry);
      return;
    }
    Entry& entry = subscribers_.update(place);
    entry.marks = {subscription.task, subscription.number};
    answer(info, key, entry);
  }

  void change(const Record& row, const std::string& key) {
    if (!keys_.can_match(key, 1)) return;
    if (row.value != nullptr) {
      auto& stored = rows_.update(key).as<std::string>();
      stored.clear();
      append_stored(layout_, row.value, stored);
    } else if (Entry* entry = rows_.find(key)) {
      rows_.erase(*entry);
    } else {
      return;
    }
    std::size_t effort = answers_on_arrival;
    std::string from = key;
    if (answer_subscribers(row.info, key, from, effort)) return;
    Change& change = changes_.update(key).as<Change>() = {"", from};
    append_info(row.info, change.first);
    first_change_ = std::min(first_change_.value_or(key), key);
  }

  bool resume_work(std::size_t& effort) override {
    if (!first_change_) return false;
    for (Store::Cursor cursor = changes_.scan(*first_change_); cursor.entry() != nullptr; cursor.next()) {
      Entry& entry = *cursor.entry();
      first_change_ = entry.key();
      changes_.will_change(entry);
      auto& [info, from] = entry.as<Change>();
      wire::Reader reader(info);
      if (!answer_subscribers(read_info(reader, headers_), entry.key(), from, effort)) return true;
      changes_.erase(entry);
    }
    first_change_.reset();
    return false;
  }

  // Answers a row's subscribers, starting at `from`. If the effort runs out, sets `from` to the next subscriber and
  // returns false.
  bool answer_subscribers(RecordInfo info, std::string_view key, std::string& from, std::size_t& effort) {
    const std::size_t stem = branch_.assign(info.origin.branch).size();
    for (Store::Cursor cursor = subscribers_.scan(from, key.size()); cursor.entry() != nullptr; cursor.next()) {
      if (effort == 0) {
        from = cursor.entry()->key();
        return false;
      }
      --effort;
      info.origin.branch = branch_.erase(stem).append(cursor.entry()->key().substr(key.size()));
      answer(info, key, *cursor.entry());
    }
    return true;
  }

  void answer(const RecordInfo& info, std::string_view key, const Entry& subscriber) {
    Entry* row = rows_.find(key);
    left_key_.data = subscriber.key().substr(key.size());
    answer_.task = static_cast<std::int32_t>(subscriber.marks[0]);
    answer_.number = subscriber.marks[1];
    answer_.row.data = row != nullptr ? std::string_view(row->as<std::string>()) : "";
    outlet().send({info, &left_key_, &answer_});
  }

  const Type& layout_;
  JoinKeys keys_;
  Store& rows_;
  Store& subscribers_;
  Store& changes_;
  /// No unfinished change has a lower key. Has no value if all changes are finished.
  std::optional<std::string> first_change_ = "";
  std::vector<Header> headers_;
  std::string branch_;
  Bytes left_key_;
  Answer answer_;
};

/// Input 0 has the subscriber's own results, and input 1 the answers.
class Resolver final : public Operator {
 public:
  Resolver(TaskContext& context, const Join& join)
      : join_(join), rows_(context.state.open(join.name, 'l', join.left)), key_(join.keys), right_(join.right) {}

  void receive(const Record& record, int input) override {
    if (input == 0) return outlet().send(record);
    const std::string& key = record.key_as<Bytes>().data;
    const auto& answer = record.value_as<Answer>();
    Entry* left = rows_.find(key);
    if (left == nullptr || left->marks[0] != answer.number) return;
    read_ordered(join_.keys.layout(), key, key_.get());
    const bool found = !answer.row.data.empty();
    if (found) read_stored(join_.right.layout(), answer.row.data, right_.get());
    send_result(join_, outlet(), record.info, key_.get(), rows_, *left, found ? right_.get() : nullptr);
  }

 private:
  Join join_;
  Store& rows_;
  Scratch key_;
  Scratch right_;
};

// Subscriptions and answers name the task of their left row, which changes when that row moves.
StateLayout subscriber_layout(const Join& join) {
  StateLayout layout{&join.keys, keyed_parts("lk") + highest_everywhere("p")};
  layout.redirects[join.name + "-subscriptions"] = [](const void* /*key*/, void* value, const auto& task_for) {
    auto& subscription = as<Subscription>(value);
    subscription.task = task_for(subscription.left_key.data, subscription.task);
    return std::optional<std::int32_t>();
  };
  layout.redirects[join.name + "-answers"] = [](const void* key, void* value, const auto& task_for) {
    auto& answer = as<Answer>(value);
    answer.task = task_for(as<Bytes>(key).data, answer.task);
    return std::optional(answer.task);
  };
  return layout;
}

StateLayout publisher_layout(const Join& join) {
  const auto move_subscribers = [name = join.name, &right_keys = join.right_keys](StoreMove& move) {
    const Scratch right_key(right_keys);
    move.scan('s', "", [&](std::string_view key, std::string_view value) {
      wire::Reader left_key(key);
      read_ordered(right_keys.layout(), left_key, right_key.get());
      StoredValue subscriber(value);
      subscriber.marks[0] = move.task_in(name, left_key.rest(), static_cast<std::int32_t>(subscriber.marks[0]));
      move.put(move.task_for(key), 's', key, entry_value(subscriber.marks, subscriber.object));
    });
  };
  return {
      .keys = &join.right_keys, .rules = keyed_parts("rf") + PartRules{{"s", move_subscribers}}, .names_tasks = true};
}

}  // namespace

Edge add_foreign_key_join(Graph& graph, Edge left, Edge right, const Join& join) {
  const JoinSides sides(graph, join.name, join.right_keys, std::nullopt, right);
  const Edge subscriber =
      add_processor(graph, join.label("foreign key"), {join.partition(graph, left, 0)}, join.store("foreign key"),
                    Ordering::none, ResultKeys::same, [join, sides](TaskContext& context, const OperatorNode& node) {
                      return std::make_unique<Subscriber>(context, node, join, sides);
                    });
  const Edge subscriptions = add_repartition(
      graph, {subscriber.from, 1},
      {join.name + "-subscriptions", join.right_keys, object_type<Subscription>(), RepartitionNode::Use::by_key});
  const Edge publisher =
      add_processor(graph, "answer", {subscriptions, join.partition(graph, right, 1)},
                    describe_store(join.name + "-foreign", {"subscribers", "the subscribers"}, join.right_keys.layout(),
                                   {&join.right.layout()}),
                    Ordering::none, ResultKeys::same, [join, sides](TaskContext& context, const OperatorNode& node) {
                      return std::make_unique<Publisher>(context, node, join, sides);
                    });
  graph.operator_at(subscriber).table_inputs = {0};
  graph.operator_at(publisher).table_inputs = {1};
  make_rows_readable(graph.operator_at(subscriber), join.keys, {{"left", 'l', &join.left}});
  make_rows_readable(graph.operator_at(publisher), join.right_keys,
                     {{"right", 'r', &join.right, JoinedRows::Form::in_string}});
  with_layout(graph, subscriber, subscriber_layout(join));
  with_layout(graph, publisher, publisher_layout(join));
  const auto home = [](const Record& record, std::int32_t) { return record.value_as<Answer>().task; };
  const Edge answers = add_repartition(graph, publisher,
                                       {.name = join.name + "-answers",
                                        .keys = object_type<Bytes>(),
                                        .values = object_type<Answer>(),
                                        .use = RepartitionNode::Use::routed,
                                        .partitioner = home});
  auto make = [join](TaskContext& context, const OperatorNode&) { return std::make_unique<Resolver>(context, join); };
  return graph.add({"take answers",
                    {subscriber, answers},
                    OperatorNode{.definition = define_operator(make), .keeps_left_keys = true}});
}

}  // namespace millrace::detail
