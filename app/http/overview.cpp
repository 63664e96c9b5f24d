#include <millrace/app/http/overview.hpp>

#include <algorithm>

#include <millrace/app/http/as_json.hpp>
#include <millrace/app/http/findings.hpp>
#include <millrace/app/http/outputs.hpp>
#include <millrace/app/http/store_routes.hpp>
#include <millrace/engine/io/clock.hpp>

namespace millrace::detail {
namespace {

struct NodeView {
  BOOST_HANA_DEFINE_STRUCT(NodeView, (std::string, label),
                           // "source", "repartition", "store", "sink" or "step".
                           (std::string, kind),
                           // The node that feeds each input. For a repartition, the node that writes its topic.
                           (std::vector<std::size_t>, from));
};

struct SourceView {
  BOOST_HANA_DEFINE_STRUCT(SourceView, (std::string, topic), (bool, time_based),
                           // Empty if the delay is unlimited.
                           (std::optional<std::int64_t>, max_delay_ms));
};

struct WorkerView {
  BOOST_HANA_DEFINE_STRUCT(WorkerView, (std::string, id), (std::string, address), (std::string, state),
                           (std::string, problem), (std::vector<std::string>, tasks),
                           // The worker's own `Report::counts`, and its number of "results".
                           (ByName<std::uint64_t>, counts));
};

struct Overview {
  BOOST_HANA_DEFINE_STRUCT(Overview, (std::string, app), (bool, live), (Time, at), (std::vector<Finding>, findings),
                           (std::vector<WorkerView>, workers), (std::vector<NodeView>, nodes),
                           (std::vector<SourceView>, sources), (std::vector<OutputView>, outputs),
                           (std::vector<StoreListing>, stores),
                           // The time zone of each store whose windows have one.
                           (ByName<std::string>, zones),
                           // Every task is running on a worker that has answered.
                           (bool, complete),
                           // The upper bound of each bucket of a distribution.
                           (std::vector<std::int64_t>, bounds_ms), (Report, report));
};

NodeView view_of(const Node& node) {
  if (const auto* repartition = std::get_if<RepartitionNode>(&node.role))
    return {node.label, "repartition", {repartition->writer}};
  const auto* op = std::get_if<OperatorNode>(&node.role);
  NodeView view{node.label, op == nullptr ? "source" : op->sink ? "sink" : op->stores.empty() ? "step" : "store"};
  std::ranges::transform(node.inputs, std::back_inserter(view.from), &Edge::from);
  return view;
}

void add_topology(const Plan& plan, Overview& all) {
  std::ranges::transform(plan.graph().nodes, std::back_inserter(all.nodes), view_of);
  for (const Subtopology& subtopology : plan.subtopologies()) {
    for (const PlannedInput& input : subtopology.inputs) {
      if (!input.source) continue;
      SourceView& source = all.sources.emplace_back(input.topic, input.time_based);
      const Duration delay = input.source->max_delay.value_or(unlimited);
      if (delay != unlimited) source.max_delay_ms = delay.count();
    }
  }
}

void add_worker(const Plan& plan, const WorkerStatus& status, const std::string& address, Overview& all) {
  WorkerView& worker = all.workers.emplace_back(status.id, address, status.state, status.stuck);
  std::ranges::transform(status.report.tasks, std::back_inserter(worker.tasks), &TaskReport::name);
  worker.counts = status.report.counts;
  worker.counts["results"] = count_results(plan, status.report);
  all.report.merge(status.report);
}

}  // namespace

std::string overview(const Plan& plan, Queries& queries, const WorkerStatus& own, const std::string& address,
                     bool live) {
  Overview all{.app = plan.app_id(),
               .live = live,
               .at = SystemClock().now(),
               .outputs = list_outputs(plan),
               .stores = list_stores(queries)};
  for (const ReadableStore& store : queries.stores()) {
    if (const std::optional<std::string> zone = zone_of(*store.description)) all.zones[store.name()] = *zone;
  }
  add_topology(plan, all);
  for (std::size_t bucket = 0; bucket < Distribution::buckets; ++bucket)
    all.bounds_ms.push_back(Distribution::bound(bucket));

  all.report.running = true;
  add_worker(plan, own, address, all);
  for (const auto& [other, answer] : queries.workers()) {
    const auto* status = std::get_if<WorkerStatus>(&answer);
    if (status == nullptr) {
      all.workers.emplace_back("", other, "unreachable", std::get<std::string>(answer));
    } else if (std::ranges::count(all.workers, status->id, &WorkerView::id) == 0) {
      add_worker(plan, *status, other, all);
    }
  }
  const auto running = std::ranges::count(all.report.tasks, "running", &TaskReport::state);
  all.complete = running > 0 && running == std::ssize(queries.tasks());
  all.findings = diagnose(plan, all.report, queries.tasks(), live);
  for (const WorkerView& worker : all.workers) {
    if (worker.id.empty() || worker.problem.empty()) continue;
    all.findings.insert(all.findings.begin(), {"problem", "Worker " + worker.id + " is stuck: " + worker.problem + ".",
                                               "Restart it, and look at that call."});
  }
  return as_json(all);
}

}  // namespace millrace::detail
