// The operations that the catalog lacks. They have no model, because they are compared only with Kafka Streams.
#include "differential/trial.hpp"

namespace {

constexpr Operation::Results final_rows = Operation::Results::table;

std::string group_of(Number value) { return std::to_string(value % 3); }
bool positive(Number value) { return value > 0; }

// Folds a value into a digest that depends on the order of the values.
Number digest(Number so_far, Number next) { return (so_far * 31 + next) % 1'000'003; }

void steps(const Scenario& scenario, mr::Topology& topology) {
  using Pair = mr::KeyValue<std::string, Number>;
  scenario.stream(topology, "a")
      .filter([](Number n) { return n % 4 != 0; })
      .map([](const std::string& key, Number n) { return Pair{key + group_of(n), n + 1}; })
      .flat_map([](const std::string& key, Number n) { return std::vector<Pair>{{key, n}, {group_of(n), -n}}; })
      .to("out");
}

// On a value that is a multiple of 5, the processor sends the key's digest and then erases it.
void digester(const Scenario& scenario, mr::Topology& topology) {
  const auto processor = scenario.stream(topology, "a").processor("digester");
  const auto digests = processor.store<Number>("digests");
  const auto out = processor.output<Number>();
  processor.on_record([=](mr::Context<std::string>& context, Number value) {
    Number& so_far = context[digests].update(context.key());
    so_far = digest(so_far, value);
    if (value % 5 != 0) return;
    context.send(out, so_far);
    context[digests].erase(context.key());
  });
  out.to("out");
}

void changes(const Scenario& scenario, mr::Topology& topology) {
  scenario.table(topology, "a")
      .filter([](Number n) { return n % 4 != 0; })
      .map_values([](Number n) { return 2 * n; })
      .to_stream()
      .to("out");
}

void calm_changes(const Scenario& scenario, mr::Topology& topology) {
  scenario.table(topology, "a").limit_rate("calm", 1s).to("out");
}

void counts(const Scenario& scenario, mr::Topology& topology) {
  scenario.stream(topology, "a").group_by_key().count("counts").to("out");
}

void reduced(const Scenario& scenario, mr::Topology& topology) {
  scenario.stream(topology, "a").group_by_key().reduce("digests", digest).to("out");
}

void aggregated(const Scenario& scenario, mr::Topology& topology) {
  const auto add = [](Number& so_far, Number next) { so_far = digest(so_far, next); };
  scenario.stream(topology, "a").group_by_key().aggregate("digests", Number{7}, add).to("out");
}

void regrouped_counts(const Scenario& scenario, mr::Topology& topology) {
  scenario.table(topology, "a").group_by(group_of).count("counts").filter(positive).to("out");
}

void regrouped_squares(const Scenario& scenario, mr::Topology& topology) {
  const auto add = [](Number& sum, Number n) { sum += n * n; };
  const auto subtract = [](Number& sum, Number n) { sum -= n * n; };
  const auto groups = scenario.table(topology, "a").group_by(group_of);
  groups.aggregate("squares", Number{0}, add, subtract).filter(positive).to("out");
}

// Writes each window's result as `start|sum`.
void write_sums(const Scenario& scenario, const Numbers& stream, const mr::Window& window) {
  stream.group_by_key()
      .window(window.allowed_lateness(mr::Duration(scenario.other_span)))
      .sum("sums")
      .to_stream()
      .map([](const auto& result) { return both(mr::detail::millis(result.start), result.value); })
      .to("out");
}

void tumble(const Scenario& scenario, mr::Topology& topology) {
  write_sums(scenario, scenario.stream(topology, "a"), mr::tumbling(mr::Duration(scenario.span)));
}

void filter_and_tumble(const Scenario& scenario, mr::Topology& topology) {
  write_sums(scenario, scenario.stream(topology, "a").filter(positive), mr::tumbling(mr::Duration(scenario.span)));
}

void merge_and_tumble(const Scenario& scenario, mr::Topology& topology) {
  const Numbers merged = scenario.stream(topology, "a").merge(scenario.stream(topology, "b"));
  write_sums(scenario, merged, mr::tumbling(mr::Duration(scenario.span)));
}

void hop(const Scenario& scenario, mr::Topology& topology) {
  const mr::Duration every(scenario.span);
  write_sums(scenario, scenario.stream(topology, "a"), mr::hopping(2 * every + 3ms, every));
}

void sessions(const Scenario& scenario, mr::Topology& topology) {
  write_sums(scenario, scenario.stream(topology, "a"), mr::session(mr::Duration(scenario.span)));
}

}  // namespace

const Operation& operation_named(const std::string& name) {
  static const std::vector<Operation> added{
      {.name = "filter, map and flat_map", .build = steps},
      {.name = "a processor with a store", .build = digester},
      {.name = "a table's changes", .build = changes},
      {.name = "changes limited in rate", .build = calm_changes},
      {.name = "count", .results = final_rows, .build = counts},
      {.name = "a count's changes", .build = counts},
      {.name = "reduce", .results = final_rows, .build = reduced},
      {.name = "aggregate", .results = final_rows, .build = aggregated},
      {.name = "a regrouped table's counts above 0", .results = final_rows, .build = regrouped_counts},
      {.name = "a regrouped table's squares above 0", .results = final_rows, .build = regrouped_squares},
      {.name = "tumbling windows", .build = tumble},
      {.name = "tumbling windows with their own times", .build = tumble},
      {.name = "tumbling windows after a filter", .build = filter_and_tumble},
      {.name = "tumbling windows after a merge", .build = merge_and_tumble},
      {.name = "hopping windows", .build = hop},
      {.name = "session windows", .build = sessions},
  };
  for (const auto* list : {&added, &operations()}) {
    if (const auto found = std::ranges::find(*list, name, &Operation::name); found != list->end()) return *found;
  }
  throw std::invalid_argument("there is no operation '" + name + "'");
}
