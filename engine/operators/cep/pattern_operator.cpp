// Besides the parts of a `Processor`, the store has:
//
//   'v'  key: the record's key; marks: 1 while the key has a timer; object: a pair of its `MatchState` and the list of
//        the values that its matches have taken
//
// A key's timer is not moved when its oldest partial match ends. It is set again when it fires.
#include <fmt/format.h>

#include <millrace/codec/json/json_writer.hpp>
#include <millrace/engine/operators/cep/matcher.hpp>
#include <millrace/engine/operators/processors/processor.hpp>
#include <millrace/engine/operators/processors/processor_layout.hpp>

namespace millrace::detail {
namespace {

// A key's partial matches may hold this many records each, on average, if they are as many as their limit allows.
constexpr std::int64_t captures_per_partial_match = 100;

class PatternOperator final : public Processor {
 public:
  PatternOperator(TaskContext& context, const OperatorNode& node, const PatternMatching& matching)
      : Processor(context, node, *matching.rows.keys, {{matching.values}}, 2),
        matching_(matching),
        states_(open(StoredRows::part, *matching.rows.objects)),
        fields_(matching.rows.objects->layout().layout().fields),
        matcher_(*matching.rules, *fields_[1].type) {
    allow_long_timer_chains();
  }

 private:
  static constexpr std::size_t timer_mark = 0;

  [[nodiscard]] Matcher::Key key_in(Entry& entry) const {
    return {as<MatchState>(fields_[0].in(entry.object())), fields_[1].in(entry.object())};
  }

  void process(const Record& record, int /*input*/) override {
    const std::string_view key = bytes_of(record.key);
    if (!matcher_.look_at(record)) {
      Entry* known = states_.find(key);
      if (known == nullptr || key_in(*known).state.partial.empty()) return;
    }
    Entry& entry = states_.update(key);
    const Matcher::Key state = key_in(entry);
    // A timer fires after the records of its time, but those records are already too late for the match.
    expire(entry, record.key);
    matcher_.advance(state, record, effective_time());
    std::int64_t sent = 0;
    matcher_.release(state, [&](const Captures& match) { send(0, record.info, sent++, record.key, match); });
    check_size(state.state, record.key);
    settle(entry);
  }

  void on_timer(const RecordInfo& /*info*/, std::string_view key) override {
    Entry& entry = states_.update(key);
    entry.marks[timer_mark] = 0;
    expire(entry, key_from(key));
    settle(entry);
  }

  void expire(Entry& entry, const void* key) {
    const Matcher::Key state = key_in(entry);
    const Time time = effective_time();
    if (matcher_.next_deadline(state.state).value_or(time_after_all) > time) return;
    const RecordInfo info{.time = time, .watermark = time, .origin = {name(), 0, millis(time), entry.key()}};
    std::int64_t sent = 0;
    matcher_.expire(state, time, [&](const Captures& match) { send(1, info, sent++, key, match); });
    matcher_.release(state, [&](const Captures& match) { send(0, info, sent++, key, match); });
  }

  void settle(Entry& entry) {
    if (entry.marks[timer_mark] != 0) return;
    const MatchState& state = key_in(entry).state;
    if (state.partial.empty()) return states_.erase(entry);
    if (const std::optional<Time> deadline = matcher_.next_deadline(state)) {
      set_timer(*deadline, entry.key());
      entry.marks[timer_mark] = 1;
    }
  }

  void send(int output, const RecordInfo& info, std::int64_t number, const void* key, const Captures& match) {
    if (!outlet(output).connected()) return;
    const Time start = match.times[match.all.front().first];
    if (start < whole_from_) return note_partial_result(context_.counters, name(), start, whole_from_);
    matching_.send(outlet(output), branched(info, number, branch_), key, match);
  }

  void check_size(const MatchState& state, const void* key) const {
    const std::int64_t matches = std::ssize(state.partial) + std::ssize(state.complete);
    std::int64_t captures = 0;
    for (const std::vector<PartialMatch>* list : {&state.partial, &state.complete}) {
      for (const PartialMatch& match : *list) captures += std::ssize(match.captures);
    }
    const std::int64_t limit = matching_.rules->most_partial_matches;
    if (matches <= limit && captures / captures_per_partial_match <= limit) return;
    std::string shown;
    append_json(matching_.rows.keys->layout(), key, shown);
    throw Error(fmt::format(
        "pattern '{}' has {} partial matches for key {}, which hold {} records. The limit is {} matches, or {} records "
        "for each of those. {}",
        name(), matches, shown, captures, limit, captures_per_partial_match, matching_.rules->advice_at_limit));
  }

  // A record that is missing might have ruled out a match, so those that start too early are withheld. Without a limit
  // of time, such a match may end at any time. That is treated like a running total, as is a match that it would have
  // skipped.
  void on_advance(const Advance& advance) override {
    whole_from_ = advance.whole_from;
    advance.look_back(matching_.rules->within.value_or(Duration()));
  }

  PatternMatching matching_;
  Store& states_;
  const std::vector<Field>& fields_;
  Matcher matcher_;
  Time whole_from_ = time_before_all;
  std::string branch_;
};

}  // namespace

Edge add_pattern_matching(Graph& graph, Edge input, const PatternMatching& matching) {
  matching.rules->check();
  const Type& key = matching.rows.keys->layout();
  StoreDescription store = describe_store(matching.name, {"pattern"}, key, {&matching.rows.objects->layout()});
  const std::string& pattern = store.signature.parameters["pattern"] = matching.rules->describe();
  store.summary = fmt::format("matches of {} by key {}", pattern, signature(key));
  store.rows = matching.rows;
  store.types = matching.types;
  const Edge edge = add_processor(graph, "match", {input}, std::move(store), Ordering::always, ResultKeys::same,
                                  [matching](TaskContext& context, const OperatorNode& node) {
                                    return std::make_unique<PatternOperator>(context, node, matching);
                                  });
  OperatorNode& node = graph.operator_at(edge);
  node.key_objects = matching.rows.keys;
  node.value_objects = matching.values;
  node.withholds_partial = true;
  return with_layout(graph, edge, processor_layout(*matching.rows.keys, "v"));
}

}  // namespace millrace::detail
