// Tests sealing and opening, with keys in memory.
#include <set>

#include <millrace/test_driver.hpp>

#include "app/erasure/keys.hpp"

struct PostalAddress {
  std::string street;
  int number = 0;
};
BOOST_HANA_ADAPT_STRUCT(PostalAddress, street, number);

TEST_CASE("A sealed value opens until its own subject is forgotten") {
  const mr::Keyring keys = mr::Keyring::in_memory();
  const auto email = keys.seal("ann", "ann@example.org ");
  const auto address = keys.seal("ann", PostalAddress{"Mill Lane", 7});
  const auto other = keys.seal("bob", "");
  CHECK(keys.open(email) == "ann@example.org ");
  CHECK(keys.open(address).value_or(PostalAddress()).street == "Mill Lane");

  CHECK(keys.forget("ann") == 1);
  CHECK(keys.open(email) == std::nullopt);
  CHECK_FALSE(keys.open(address).has_value());
  CHECK(keys.open(other) == "");
  CHECK(keys.forget("ann") == 0);

  const auto again = keys.seal("ann", "new@example.org");
  CHECK(keys.open(again) == "new@example.org");
  CHECK(keys.open(email) == std::nullopt);
}

TEST_CASE("Sealed values repeat no nonce, and hide short lengths") {
  const mr::Keyring keys = mr::Keyring::in_memory();
  std::set<std::string> nonces;
  for (int count = 0; count < 1000; ++count) nonces.insert(bytes_of(keys.seal("ann", "same")).substr(17, 12));
  CHECK(nonces.size() == 1000);
  CHECK(keys.seal("ann", true).text().size() == keys.seal("ann", false).text().size());
  for (std::size_t length = 0; length < 70; ++length)
    CHECK(keys.open(keys.seal("ann", std::string(length, ' '))) == std::string(length, ' '));
}

TEST_CASE("A sealed value with any bit changed, or cut short, is an error and is never absent") {
  const mr::Keyring keys = mr::Keyring::in_memory();
  const std::string bytes = bytes_of(keys.seal("ann", "ann@example.org"));
  const auto open = [&](const std::string& changed) {
    std::string text = "sealed:";
    mr::detail::append_base64(changed, text);
    return keys.open(mr::Sealed<std::string>::from_text(text));
  };
  REQUIRE(open(bytes) == "ann@example.org");
  for (std::size_t bit = 0; bit < 8 * bytes.size(); ++bit) {
    std::string changed = bytes;
    changed[bit / 8] = static_cast<char>(changed[bit / 8] ^ (1 << (bit % 8)));
    CHECK_THROWS_AS(open(changed), mr::Error);
  }
  for (std::size_t size = 0; size < bytes.size(); ++size) CHECK_THROWS_AS(open(bytes.substr(0, size)), mr::Error);
  CHECK_THROWS_WITH(keys.open(mr::Sealed<std::string>()), ContainsSubstring("nothing was sealed"));
  CHECK_THROWS_WITH(keys.open(mr::Keyring::in_memory().seal("ann", "x")), ContainsSubstring("has no record"));
}

TEST_CASE("Misuse of a keyring is an error that does not quote the personal value") {
  const mr::Keyring keys = mr::Keyring::in_memory();
  const auto as_number = mr::Sealed<int>::from_text(keys.seal("ann", "ann@example.org").text());
  CHECK_THROWS_WITH(keys.open(as_number), ContainsSubstring("another type") && !ContainsSubstring("ann@"));
  Purchase purchase;
  for (const std::string text : {"ann@example.org", "sealed:ann@example.org"}) {
    CHECK_THROWS_WITH(mr::json<Purchase>().read({R"({"product":"tea","cents":1,"email":")" + text + "\"}"}, purchase),
                      ContainsSubstring("field 'email'") && !ContainsSubstring("ann@"));
  }
  CHECK_THROWS_WITH(keys.seal("", "x"), ContainsSubstring("may not be empty"));
  CHECK_THROWS_WITH(mr::Keyring().seal("ann", "x"), ContainsSubstring("millrace::main"));
}

TEST_CASE("A value stays sealed in a store, a repartition and a dead letter, and a restart can still open it") {
  const mr::Keyring keys = mr::Keyring::in_memory();
  mr::Topology topology;
  topology.stream<Purchase>("purchases")
      .group_by(&Purchase::product)
      .reduce("last", [](const Purchase&, const Purchase& next) { return next; })
      .to_stream()
      .map_values([keys](const std::optional<Purchase>& last) {
        const Purchase purchase = last.value_or(Purchase());
        if (purchase.cents < 0) throw std::invalid_argument("a negative price");
        return keys.open(purchase.email).value_or("absent");
      })
      .to("buyers");
  mr::TestDriver driver(topology, {.partitions = 3, .on_bad_record = mr::OnBadRecord::dead_letter});
  const Purchase tea{"tea", 1, keys.seal("ann", "ann@example.org")};
  driver.input<Purchase>("purchases").pipe("a", tea);
  driver.restart();
  CHECK(driver.table<std::string>("buyers").at("tea") == "ann@example.org");
  CHECK(driver.store<Purchase>("last").at("tea").email == tea.email);

  driver.input<Purchase>("purchases").pipe("a", {"jam", -1, tea.email});
  const auto letters = driver.read<std::string>("purchases.dlt");
  REQUIRE(letters.size() == 1);
  CHECK_THAT(letters.front().value.value_or(""), ContainsSubstring("a negative price") && !ContainsSubstring("ann@"));

  keys.forget("ann");
  driver.input<Purchase>("purchases").pipe("a", {"tea", 2, tea.email});
  CHECK(driver.table<std::string>("buyers").at("tea") == "absent");
}
