#include <limits>

#include <millrace/codec/binary/ordered.hpp>
#include <millrace/codec/binary/stored.hpp>

#include "codec/samples.hpp"

using namespace samples;
using namespace std::string_literals;
using mr::detail::type_of;

namespace {

template <class T>
std::string stored(const T& value) {
  std::string bytes;
  mr::detail::append_stored(type_of<T>(), &value, bytes);
  return bytes;
}

template <class T>
T restored(std::string_view bytes, T into = {}) {
  mr::detail::read_stored(type_of<T>(), bytes, &into);
  return into;
}

template <class T>
std::string key_bytes(const T& key) {
  std::string bytes;
  mr::detail::append_ordered(type_of<T>(), &key, bytes);
  return bytes;
}

template <class Make>
void check_order(const Make& make) {
  for (int round = 0; round < 500; ++round) {
    const auto left = make();
    auto right = make();
    const std::string bytes = key_bytes(left);
    REQUIRE(((left < right) == (bytes < key_bytes(right))));
    REQUIRE(((left == right) == key_bytes(right).starts_with(bytes)));
    std::string quick;
    mr::detail::append_key(left, quick);
    REQUIRE(quick == bytes);
    mr::detail::read_ordered(type_of<decltype(right)>(), bytes, &right);
    REQUIRE((left == right));
  }
}

struct Before {
  BOOST_HANA_DEFINE_STRUCT(Before, (std::int32_t, count), (Everything, lost), (std::string, name));
};

struct After {
  std::string name;
  double gained = 2.5;
  std::int64_t count = 0;
};

}  // namespace

BOOST_HANA_ADAPT_STRUCT(After, name, gained, count);

TEST_CASE("random values come back from storage and from key bytes, into an object that held another") {
  Random random(4);
  for (int round = 0; round < 300; ++round) {
    const Everything value = random_everything(random);
    Everything other = random_everything(random);
    REQUIRE(restored(stored(value), other) == value);
    mr::detail::read_ordered(type_of<Everything>(), key_bytes(value), &other);
    REQUIRE(other == value);
  }
}

TEST_CASE("the bytes of stored values and keys never change") {
  CHECK(stored(Item{"p", -2}) == "\x01\x0f\x02\x0c\x68\x18\x68\x04\x01p\xd8\x8f\x72\x4b\x02\x03"s);
  CHECK(key_bytes(Item{"p\0"s, 1}) == "p\0\xff\0\x01\x80\0\0\0\0\0\0\x01"s);
}

TEST_CASE("a stored struct can gain, lose, reorder and widen members") {
  Random random(5);
  for (int round = 0; round < 20; ++round) {
    const After after = restored(stored(Before{7, random_everything(random), "n"}), After{"old", 9, 9});
    REQUIRE(std::tie(after.name, after.gained, after.count) == std::tuple("n", 2.5, 7));
  }
  using Reordered = std::variant<int, Closed, Opened>;
  CHECK(restored<Reordered>(stored(std::variant<Opened, Closed>(Opened{"me"}))) == Reordered(Opened{"me"}));
}

TEST_CASE("a stored value of another kind, unit or range is refused") {
  CHECK_THROWS_WITH(restored<std::string>(stored(1)), ContainsSubstring("holds integer where the program has string"));
  CHECK_THROWS_WITH(restored<std::chrono::seconds>(stored(mr::Duration(1))), ContainsSubstring("another unit"));
  CHECK_THROWS_WITH(restored<Before>(stored(After{.count = std::int64_t{1} << 40})), ContainsSubstring("'count'"));
}

TEST_CASE("corrupt bytes are read as some value or refused, and are never taken for a bad record") {
  Random random(6);
  for (int round = 0; round < 2000; ++round) {
    Everything value = random_everything(random);
    const bool as_key = round % 2 == 0;
    std::string bytes = as_key ? key_bytes(value) : stored(value);
    const auto read_back = [&](std::string_view from) {
      if (as_key) return mr::detail::read_ordered(type_of<Everything>(), from, &value);
      mr::detail::read_stored(type_of<Everything>(), from, &value);
    };
    REQUIRE_THROWS_AS(read_back(bytes.substr(0, random() % bytes.size())), mr::Error);
    bytes[random() % bytes.size()] = static_cast<char>(random());
    try {
      read_back(bytes);
    } catch (const mr::Error& error) {
      REQUIRE(dynamic_cast<const mr::BadRecord*>(&error) == nullptr);
    }
  }
  std::string endless = stored(std::vector<int>{});
  endless.pop_back();
  mr::detail::wire::append_varint(std::uint64_t{1} << 60, endless);
  CHECK_THROWS_AS(restored<std::vector<int>>(endless), mr::Error);
}

TEST_CASE("key bytes sort as the keys do, and none is a prefix of another") {
  Random random(7);
  const auto integer = [&] { return random_integer(random); };
  const auto text = [&] { return random_text(random) + (random() % 4 == 0 ? "\xff" : ""); };
  check_order(text);
  check_order(integer);
  check_order([&] { return static_cast<std::int8_t>(integer()); });
  check_order([&] { return static_cast<std::uint64_t>(integer()); });
  check_order([&] { return __int128_t{integer()} * integer(); });
  check_order([&] { return static_cast<double>(integer()) / 3; });
  check_order([&] { return mr::Time(mr::Duration(integer())); });
  check_order([&] { return std::pair(random() % 2 == 0 ? Level::low : Level::high, random() % 2 == 0); });
  check_order([&] { return random() % 3 == 0 ? std::nullopt : std::optional(text()); });
  check_order([&] { return Item{text(), static_cast<std::int32_t>(integer())}; });
  check_order([&] { return std::vector(random() % 3, text()); });
  CHECK(key_bytes(-0.0) == key_bytes(0.0));
  CHECK(key_bytes(-std::numeric_limits<double>::infinity()) < key_bytes(std::numeric_limits<double>::lowest()));
}

TEST_CASE("a signature spells a type's shape") {
  CHECK(signature(type_of<Item>()) == "{product_id:string,quantity:i32}");
  CHECK(signature(type_of<Tree>()) == "{children:list<^1>}");
  CHECK(signature(type_of<std::pair<mr::Time, std::optional<Level>>>()) == "(time<i64,1/1000>,optional<enum<u8>>)");
}

TEST_CASE("the estimate of a value's heap follows what it holds") {
  CHECK_FALSE(owns_heap(type_of<std::tuple<mr::Number, std::optional<Closed>>>()));
  CHECK(owns_heap(type_of<Tree>()));
  const Order order{.items = std::vector(100, Item{std::string(1000, 'x'), 1})};
  CHECK(heap_bytes(type_of<Order>(), &order) > 100 * (1000 + sizeof(Item)));
  CHECK(heap_bytes(type_of<Order>(), &order) < 120'000);
}
