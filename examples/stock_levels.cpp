// Sums each product's stock over all warehouses. The input is the Debezium topic of an inventory table.
#include <millrace/millrace.hpp>

using namespace std::chrono_literals;
namespace mr = millrace;

struct Shelf {
  std::int64_t id = 0;
  std::string sku;
  std::int64_t quantity = 0;
};
BOOST_HANA_ADAPT_STRUCT(Shelf, id, sku, quantity);

int main(int argc, char** argv) {
  mr::Topology topology;
  topology.change_table<Shelf, std::int64_t>("db.inventory", {.max_delay = 1s, .key = &Shelf::id})
      .store("shelves")
      .retain(24h)
      .group_by(&Shelf::sku)
      .sum("levels", &Shelf::quantity)
      .to("levels");
  return mr::main(topology, argc, argv);
}
