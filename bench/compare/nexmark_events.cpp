#include "nexmark_events.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <random>

#include <fmt/compile.h>

namespace compare::nexmark {
namespace {

constexpr Number first_id = 1000;
constexpr Number first_category = 10;
constexpr Number categories = 5;
constexpr Number events_per_millisecond = 10;
/// This is 2025-01-06T23:59:58Z, so that even a short stream spans two days and crosses an edge of every window.
constexpr Number first_time = 1'736'207'998'000;

constexpr Number hot_span = 100;
constexpr Number open_auctions = 100;
constexpr Number active_people = 1000;
/// `pick` may also choose among this many ids that do not exist yet.
constexpr Number lead = 10;
constexpr Number mean_lifetime = 1700 / events_per_millisecond;

constexpr std::array<std::string_view, 6> states{"AZ", "CA", "ID", "OR", "WA", "WY"};
constexpr std::array<std::string_view, 6> cities{"Tucson", "Fresno", "Boise", "Salem", "Tacoma", "Laramie"};
constexpr std::array<std::string_view, 4> hot_channels{"search", "social", "video", "mail"};

Number time_of(Number event) { return first_time + event / events_per_millisecond; }

}  // namespace

class Events::Random {
 public:
  Random(const Events& events, Number event) : letters_(events.letters_), state_(events.seed_) {
    state_ = next() + event;
    state_ = next();
  }

  Number below(Number limit) { return static_cast<Number>(next() % limit); }
  std::string_view text(Number size) { return letters_.substr(below(std::ssize(letters_) - size), size); }
  /// Returns text whose length is within a fifth of `size`.
  std::string_view padding(Number size) { return text(size - size / 5 + below(size * 2 / 5)); }
  Number price() { return std::llround(100 * std::pow(10.0, 6 * static_cast<double>(below(1 << 30)) / (1 << 30))); }

  /// Chooses an id. With a chance of `hot` in four it is the current hot id. Otherwise it is one of the `latest` most
  /// recent ids, or one of the next few. `newest` is the index of the most recent id, counted from 0.
  Number pick(Number newest, Number hot, Number latest) {
    if (below(4) < hot) return first_id + newest / hot_span * hot_span;
    const Number oldest = std::max<Number>(0, newest + 1 - latest);
    return first_id + oldest + below(newest + 1 + lead - oldest);
  }

 private:
  // The generator is SplitMix64.
  std::uint64_t next() {
    std::uint64_t bits = state_ += 0x9e3779b97f4a7c15;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
    return bits ^ (bits >> 31);
  }

  std::string_view letters_;
  std::uint64_t state_;
};

Events::Events(std::uint64_t seed, Number rounds) : seed_(seed), rounds_(rounds), letters_(std::size_t{16} << 20, ' ') {
  std::mt19937_64 random(seed);
  std::ranges::generate(letters_, [&] { return static_cast<char>('a' + random() % 26); });
}

Number Events::end() const { return time_of(rounds_ * 50); }

void Events::each_person(const std::function<void(const Person&)>& take) const {
  for (Number round = 0; round < rounds_; ++round) {
    Random random(*this, round * 50);
    const Number place = random.below(std::ssize(states));
    Person person{first_id + round, std::string(random.text(12)), cities[place], states[place], time_of(round * 50)};
    const Number card = random.below(10'000'000'000'000'000);
    person.json = fmt::format(
        FMT_COMPILE(R"({{"id":{},"name":"{}","email":"{}@example.com","credit_card":"{:016}","city":"{}",)"
                    R"("state":"{}","time":{},"extra":"{}"}})"),
        person.id, person.name, person.name, card, person.city, person.state, person.time, random.padding(130));
    take(person);
  }
}

void Events::each_auction(const std::function<void(const Auction&)>& take) const {
  for (Number place = 0; place < rounds_ * auctions_of_50; ++place) {
    const Number round = place / auctions_of_50;
    const Number event = round * 50 + persons_of_50 + place % auctions_of_50;
    Random random(*this, event);
    Auction auction{.id = first_id + place,
                    .item = random.text(20),
                    .time = time_of(event),
                    .expires = time_of(event) + 1 + random.below(2 * mean_lifetime),
                    .seller = random.pick(round, 3, active_people),
                    .category = first_category + random.below(categories)};
    const std::string_view description = random.text(100);
    const Number initial = random.price();
    const Number reserve = initial + random.price();
    auction.json = fmt::format(
        FMT_COMPILE(R"({{"id":{},"item":"{}","description":"{}","initial_bid":{},"reserve":{},"time":{},"expires":{},)"
                    R"("seller":{},"category":{},"extra":"{}"}})"),
        auction.id, auction.item, description, initial, reserve, auction.time, auction.expires, auction.seller,
        auction.category, random.padding(320));
    take(auction);
  }
}

void Events::each_bid(const std::function<void(const Bid&)>& take) const {
  for (Number place = 0; place < rounds_ * bids_of_50; ++place) {
    take(bid(place, time_of(place / bids_of_50 * 50 + persons_of_50 + auctions_of_50 + place % bids_of_50)));
  }
}

Bid Events::bid(Number place, Number time) const {
  const Number round = place / bids_of_50;
  Random random(*this, round * 50 + persons_of_50 + auctions_of_50 + place % bids_of_50);
  Bid bid{.auction = random.pick((round + 1) * auctions_of_50 - 1, 2, open_auctions),
          .bidder = random.pick(round, 3, active_people),
          .price = random.price(),
          .channel = random.below(2) == 0 ? std::string(hot_channels[random.below(std::ssize(hot_channels))])
                                          : fmt::format(FMT_COMPILE("channel-{}"), random.below(10'000)),
          .time = time,
          .extra = random.padding(68),
          .folder = random.text(17)};
  bid.json = fmt::format(FMT_COMPILE(R"({{"auction":{0},"bidder":{1},"price":{2},"channel":"{3}",)"
                                     R"("url":"https://example.com/{4}/item?from={3}","time":{5},"extra":"{6}"}})"),
                         bid.auction, bid.bidder, bid.price, bid.channel, bid.folder, bid.time, bid.extra);
  return bid;
}

}  // namespace compare::nexmark
