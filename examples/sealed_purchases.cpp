// Reads purchases whose e-mail addresses are sealed. It totals each product's revenue, which needs no key. It also
// keeps each product's largest purchase, and opens the address only to report the buyer's mail provider.
#include <millrace/erasure.hpp>
#include <millrace/millrace.hpp>

namespace mr = millrace;

struct Purchase {
  std::string product;
  std::int64_t cents = 0;
  mr::Sealed<std::string> email;
};
BOOST_HANA_ADAPT_STRUCT(Purchase, product, cents, email);

int main(int argc, char** argv) {
  mr::Topology topology;
  const mr::Keyring keys;
  const auto by_product = topology.stream<Purchase>("purchases").group_by(&Purchase::product);
  by_product.sum("revenue", &Purchase::cents).to("revenue");
  by_product
      .reduce("largest",
              [](const Purchase& one, const Purchase& other) { return other.cents > one.cents ? other : one; })
      .to_stream()
      .map_values([keys](const std::optional<Purchase>& largest) -> std::string {
        const std::optional<std::string> email = largest ? keys.open(largest->email) : std::nullopt;
        return email ? email->substr(email->rfind('@') + 1) : "unknown";
      })
      .to("providers");
  return mr::main(topology, keys, argc, argv);
}
