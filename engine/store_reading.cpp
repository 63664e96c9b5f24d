#include <millrace/engine/store_reading.hpp>

#include <map>

#include <millrace/codec/ordered.hpp>
#include <millrace/engine/windows/grid.hpp>
#include <millrace/engine/windows/window_output.hpp>
#include <millrace/state/task_state.hpp>

namespace millrace::detail {
namespace {

void send_rows(TaskContext& task, const StoreDescription& store, const Outlet& outlet) {
  const StoredRows& rows = *store.rows;
  const RecordInfo info;
  Scratch key(*rows.keys);
  visit_all(task.state.open(store.name, StoredRows::part, *rows.objects), [&](Entry& entry) {
    read_ordered(rows.keys->layout(), entry.key(), key.get());
    rows.send ? rows.send(outlet, info, key.get(), entry.object()) : outlet.send({info, key.get(), entry.object()});
  });
}

void send_windows(TaskContext& task, const OperatorNode& node, const Outlet& outlet) {
  const Aggregator& aggregator = *node.windows->aggregator;
  const Window::Shape& shape = node.windows->shape;
  std::map<std::pair<std::int64_t, std::string>, Scratch> open;
  make_window_store(task, node)->list([&](const StoredWindow& window) {
    if (window.kind == StoredWindow::Kind::outgrown) return;
    const bool closed = window.kind == StoredWindow::Kind::retained;
    if (closed || shape.is_session)
      return aggregator.send(outlet, {}, window.key, window.bounds, closed, window.accumulator);
    const Grid grid(shape);
    for (std::int64_t start = millis(window.bounds.start); start <= millis(window.last_start);
         start = grid.next(start)) {
      const auto [place, is_new] = open.try_emplace({start, std::string(window.key)}, aggregator);
      void* accumulator = place->second.get();
      is_new ? aggregator.layout().assign(accumulator, window.accumulator)
             : aggregator.merge(accumulator, window.accumulator);
    }
  });
  for (const auto& [place, accumulator] : open) {
    const WindowBounds bounds{time_at(place.first), time_at(Grid(shape).end_of(place.first))};
    aggregator.send(outlet, {}, place.second, bounds, false, accumulator.get());
  }
}

}  // namespace

void read_store(TaskContext& task, const std::string& store, const std::function<void(const Record&)>& visit) {
  Step visitor([&](const Record& record, const Outlet&) { visit(record); });
  Outlet outlet;
  outlet.connect(visitor, 0);
  for (const Node& node : task.environment.plan.graph().nodes) {
    const auto* op = std::get_if<OperatorNode>(&node.role);
    if (op == nullptr) continue;
    const auto found = std::ranges::find(op->stores, store, &StoreDescription::name);
    if (found != op->stores.end())
      return op->windows ? send_windows(task, *op, outlet) : send_rows(task, *found, outlet);
  }
}

}  // namespace millrace::detail
