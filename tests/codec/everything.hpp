#pragma once

#include <map>
#include <random>
#include <set>
#include <unordered_map>

#include <millrace/codec/codec.hpp>
#include <millrace/codec/events/event.hpp>

namespace mr = millrace;

namespace samples {

struct Item {
  std::string product_id;
  std::int32_t quantity = 0;
  auto operator<=>(const Item&) const = default;
};

struct Order {
  std::string currency;
  std::int64_t total = 0;
  std::vector<Item> items;
  std::optional<std::string> note;
  double rate = 1.5;
  bool operator==(const Order&) const = default;
};

enum class Side { buy, sell };
enum class Level : std::uint8_t { low = 1, high = 200 };

struct Opened {
  std::string by;
  bool operator==(const Opened&) const = default;
};
struct Closed {
  std::int32_t code = 0;
  bool operator==(const Closed&) const = default;
};

struct Tree {
  std::vector<Tree> children;
  bool operator==(const Tree&) const = default;
};

/// Encoded as `12 EUR`.
struct Money {
  std::int64_t units = 0;
  std::string currency;
  bool operator==(const Money&) const = default;
};

struct Everything {
  bool flag = false;
  std::int8_t tiny = 0;
  std::uint64_t large = 0;
  __int128_t huge = 0;
  float single = 0;
  double real = 0;
  std::string text;
  mr::Bytes bytes;
  mr::Time time;
  std::chrono::sys_seconds second;
  std::chrono::microseconds span{};
  Side side = Side::buy;
  Level level = Level::low;
  std::optional<Item> maybe;
  std::vector<bool> bits;
  std::set<std::string> names;
  std::map<std::int32_t, std::vector<Item>> by_number;
  std::unordered_map<std::string, double> by_name;
  std::tuple<std::int16_t, std::pair<std::string, bool>, std::array<std::uint8_t, 2>> parts;
  std::variant<std::monostate, Opened, Closed, std::int64_t, std::string> choice;
  Tree tree;
  mr::Json any;
  Money price;
  bool operator==(const Everything&) const = default;
};

}  // namespace samples

BOOST_HANA_ADAPT_STRUCT(samples::Item, product_id, quantity);
BOOST_HANA_ADAPT_STRUCT(samples::Order, currency, total, items, note, rate);
BOOST_HANA_ADAPT_STRUCT(samples::Opened, by);
BOOST_HANA_ADAPT_STRUCT(samples::Closed, code);
BOOST_HANA_ADAPT_STRUCT(samples::Tree, children);
BOOST_HANA_ADAPT_STRUCT(samples::Everything, flag, tiny, large, huge, single, real, text, bytes, time, second, span,
                        side, level, maybe, bits, names, by_number, by_name, parts, choice, tree, any, price);

template <>
inline constexpr auto millrace::field_rules<samples::Order> =
    std::tuple{mr::renamed(&samples::Order::total, "totalCents"), mr::defaulted(&samples::Order::items),
               mr::defaulted(&samples::Order::rate)};

template <>
inline constexpr auto mr::enum_names<samples::Side> = std::array{"buy", "sell"};

template <>
struct mr::CodecOf<samples::Money> {
  static std::string encode(const samples::Money& money) { return std::to_string(money.units) + " " + money.currency; }
  static samples::Money decode(std::string_view bytes) {
    const std::size_t space = bytes.find(' ');
    if (space == std::string_view::npos) throw std::invalid_argument("money needs a currency");
    return {std::stoll(std::string(bytes)), std::string(bytes.substr(space + 1))};
  }
};

namespace samples {

using Random = std::mt19937_64;

/// Returns an integer of a random magnitude.
inline std::int64_t random_integer(Random& random) {
  const auto bits = static_cast<std::int64_t>(random());
  return bits >> random() % 64;
}

template <std::size_t N>
std::string random_mix(Random& random, const std::array<std::string_view, N>& pieces, std::size_t longest) {
  std::string text;
  for (std::size_t left = random() % (longest + 1); left > 0; --left) text += pieces[random() % N];
  return text;
}

inline std::string random_text(Random& random) {
  using namespace std::string_view_literals;
  return random_mix(random, std::array{"a"sv, "B"sv, "\""sv, "\\"sv, "\n"sv, "\0"sv, "\x01"sv, "é"sv, "😀"sv, " "sv},
                    6);
}

inline Everything random_everything(Random& random) {
  const auto integer = [&] { return random_integer(random); };
  const auto text = [&] { return random_text(random); };
  const auto item = [&] { return Item{text(), static_cast<std::int32_t>(integer())}; };
  Everything value{.flag = random() % 2 == 0,
                   .tiny = static_cast<std::int8_t>(integer()),
                   .large = random(),
                   .huge = __int128_t{integer()} * integer(),
                   .single = static_cast<float>(integer()) / 7,
                   .real = static_cast<double>(integer()) / 3e7,
                   .text = text(),
                   .bytes = {text() + "\xff"},
                   .time = mr::Time(mr::Duration(integer() / 8)),
                   .second = std::chrono::sys_seconds(std::chrono::seconds(integer() >> 20)),
                   .span = std::chrono::microseconds(integer()),
                   .side = random() % 2 == 0 ? Side::buy : Side::sell,
                   .level = random() % 2 == 0 ? Level::low : Level::high,
                   .parts = {static_cast<std::int16_t>(integer()), {text(), true}, {0, 255}},
                   .price = {integer(), text()}};
  if (random() % 2 == 0) value.maybe = item();
  for (std::size_t left = random() % 4; left > 0; --left) {
    value.bits.push_back(random() % 2 == 0);
    value.names.insert(text());
    value.by_number[static_cast<std::int32_t>(integer())].push_back(item());
    value.by_name[text()] = static_cast<double>(integer());
    value.tree = Tree{{value.tree, Tree{}}};
    value.any.set(text(), mr::Json::array({integer(), text(), nullptr, 0.5}));
  }
  const std::array<decltype(value.choice), 5> choices{std::monostate{}, Opened{text()}, Closed{7}, integer(), text()};
  value.choice = choices[random() % choices.size()];
  return value;
}

template <class T>
T read(std::string_view bytes, mr::Form form = mr::Form::bytes, const mr::Codec<T>& codec = mr::json<T>()) {
  T value{};
  codec.read({.bytes = bytes, .form = form}, value);
  return value;
}

template <class T>
std::string written(const T& value, mr::Form form = mr::Form::bytes, const mr::Codec<T>& codec = mr::json<T>()) {
  std::string out;
  codec.write(value, form, out);
  return out;
}

}  // namespace samples
