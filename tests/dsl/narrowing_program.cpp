// Passes a callback to each function that takes one, on a stream of floats. With NARROW defined, each callback takes or
// keeps a number as an int, and must be refused. Without it, each widens to a double, and must compile.
#include <millrace/millrace.hpp>

namespace mr = millrace;

namespace narrowing {

#ifdef NARROW
using N = int;
#else
using N = double;
#endif
using Prices = mr::Stream<std::string, float>;
using Maybe = std::optional<N>;

struct Total {
  void add(N price) { sum += price; }
  double sum = 0;
};

struct Highest {
  Maybe price;
};

}  // namespace narrowing

BOOST_HANA_ADAPT_STRUCT(narrowing::Total, sum);
BOOST_HANA_ADAPT_STRUCT(narrowing::Highest, price);

namespace narrowing {

void sources_and_sinks(mr::Topology& topology, const mr::Stream<float, float>& by_price) {
  std::ignore = topology.stream<float>("a", {.time = [](N) { return mr::Time(); }});    // narrows
  std::ignore = topology.stream<float>("b", {.key = [](N) { return std::string(); }});  // narrows
  std::ignore = topology.stream<float, N>("c", {.key = [](float) { return 0U; }});      // narrows
  by_price.to([](N) { return "out"; });                                                 // narrows
  by_price.to("out", {.partitioner = [](N, int) { return 0; }});                        // narrows
  std::ignore = by_price.repartition("r", {.partitioner = [](N, int) { return 0; }});   // narrows
}

void stateless(const Prices& prices, const mr::Stream<float, float>& by_price) {
  std::ignore = prices.filter([](N price) { return price > 0; });                       // narrows
  std::ignore = prices.map([](const auto&, N price) { return price; });                 // narrows
  std::ignore = by_price.map([](N key, float, const mr::RecordInfo&) { return key; });  // narrows
  std::ignore = prices.flat_map([](N price) { return std::vector{price}; });            // narrows
  std::ignore = prices.rekey([](N price) { return price; });                            // narrows
  std::ignore = prices.branch([](N price) { return price > 0; });                       // narrows
  prices.peek([](N) {});                                                                // narrows
}

void aggregates(const Prices& prices) {
  const auto group = prices.group_by_key();
  const auto add = [](float& sum, float price) { sum += price; };
  group.sum("a", [](N price) { return price; });                               // narrows
  group.reduce("b", [](float, N) { return 0.0F; });                            // narrows
  group.aggregate("c", 0.0, [](auto& sum, N price) { sum += price; });         // narrows
  group.aggregate("d", 0.0F, add, [](float&, N) {});                           // narrows
  group.aggregate<Total>("e");                                                 // narrows
  group.aggregate("f", mr::agg::all<Highest>(mr::agg::max()));                 // narrows
  group.cogroup(group).aggregate("g", 0.0F, mr::each(add, [](float&, N) {}));  // narrows
  std::ignore = prices.event_sourced("h", 0.0F, [](float&, N) {});             // narrows
}

void reduction(const mr::Grouped<std::string, N>& group) {
  group.reduce("a", [](N left, N right) { return (left + right) / 2.0; });  // narrows
}

void tables_and_joins(const Prices& prices, const mr::Table<std::string, float>& table) {
  const auto add = [](float& sum, float price) { sum += price; };
  const auto groups = table.group_by([](float price) { return price > 0; });
  std::ignore = table.filter([](N price) { return price > 0; });                              // narrows
  std::ignore = table.map_values([](N price) { return price; });                              // narrows
  groups.aggregate("a", 0.0F, [](float&, N) {}, add);                                         // narrows
  groups.aggregate("b", 0.0F, add, [](float&, N) {});                                         // narrows
  std::ignore = prices.join("c", prices, mr::Within(), [](N left, float) { return left; });   // narrows
  std::ignore = prices.left_join("d", table, [](float, const Maybe& row) { return row; });    // narrows
  std::ignore = table.join("e", table, [](const std::string&, auto, N row) { return row; });  // narrows
}

void processors_and_calls(const Prices& prices) {
  const auto processor = prices.processor("a");
  const auto out = processor.output<N>();
  processor.on_record([](auto&, N) {});                                                                      // narrows
  processor.on_record([out](mr::Context<std::string>& context, float price) { context.send(out, price); });  // narrows
  prices.effect("b", [](N) {});                                                                              // narrows
  prices.effect("c", [](const std::string&, N, const mr::Attempt&) {});                                      // narrows
  std::ignore = prices.look_up("d", [](N price, const mr::Attempt&) { return price; });                      // narrows
}

}  // namespace narrowing
