// Each of these stores has the part 'x': timers on the wall clock, whose id is the letter of a part and then the key of
// an entry in it.
#include <millrace/sql/operators/row_state.hpp>

#include <millrace/engine/transfer/state_layout.hpp>

namespace millrace::detail::sql {

void note_growth(StoreDescription& store, std::optional<Duration> time_to_live) {
  store.retention = time_to_live;
  if (!time_to_live) store.summary += "; it grows for ever, unless the script sets 'table.exec.state.ttl'";
}

Edge add_row_operator(Graph& graph, const std::string& kind, const StateOptions& options, std::vector<Edge> inputs,
                      const ObjectType& keys, std::initializer_list<const Type*> values, MakeOperator make) {
  StoreDescription store = describe_store(options.name, {kind}, keys.layout(), values);
  note_growth(store, options.time_to_live);
  const Edge edge = graph.add({kind + ' ' + options.name, std::move(inputs),
                               OperatorNode{.definition = define_operator(std::move(make)), .stores = {store}}});
  constexpr std::size_t part_size = 1;
  return with_layout(graph, edge, {&keys, keyed_parts("velr") + keyed_timers("x", part_size)});
}

RowOperator::RowOperator(TaskContext& context, const OperatorNode& node)
    : context_(context),
      name_(node.stores.front().name),
      time_to_live_(context.environment.live() ? node.stores.front().retention : std::nullopt),
      expiries_(context.state, name_, 'x') {}

Store& RowOperator::open(char part, const ObjectType& objects) {
  return *(parts_[part] = &context_.state.open(name_, part, objects));
}

// A touch only postpones the expiry. The timer stays where it is, and is set again when it fires.
void RowOperator::touch(char part, Entry& entry) {
  if (!time_to_live_) return;
  const Time expiry = context_.environment.clock.now() + *time_to_live_;
  if (std::exchange(entry.marks[1], millis(expiry)) == 0) expiries_.set(expiry, part + std::string(entry.key()));
}

Time RowOperator::advance(const Advance& advance) {
  if (time_to_live_) {
    expiries_.fire_before(context_.environment.clock.now() + Duration(1), advance.effort,
                          [this](Time time, std::string_view id) { expire(time, id); });
  }
  return advance.watermark;
}

void RowOperator::expire(Time time, std::string_view id) {
  Store& store = *parts_.at(id.front());
  Entry* entry = store.find(id.substr(1));
  if (entry == nullptr) return;
  if (entry->marks[1] > millis(time)) return expiries_.set(time_at(entry->marks[1]), id);
  on_expiry(entry->key());
  store.erase(*entry);
}

}  // namespace millrace::detail::sql
