#include <algorithm>
#include <array>

#include "events.hpp"

namespace nexmark {

/// The highest score, and all entries that have it.
template <class T>
struct Leaders {
  Number top = 0;
  std::vector<T> leaders;

  void add(const std::pair<Number, T>& entry) {
    if (entry.first < top) return;
    if (std::exchange(top, entry.first) < entry.first) leaders.clear();
    leaders.insert(std::ranges::upper_bound(leaders, entry.second), entry.second);
  }
  void merge(const Leaders& other) {
    for (const T& leader : other.leaders) add({other.top, leader});
  }
};

using HotAuctions = Leaders<Number>;
/// Each entry holds a bid's auction, bidder and time.
using TopBids = Leaders<std::tuple<Number, Number, Number>>;

struct Newcomer {
  std::optional<std::string> name;
  bool sells = false;

  void add(const Newcomer& other) { merge(other); }
  void merge(const Newcomer& other) {
    if (other.name) name = other.name;
    sells |= other.sells;
  }
};

}  // namespace nexmark

BOOST_HANA_ADAPT_STRUCT(nexmark::HotAuctions, top, leaders);
BOOST_HANA_ADAPT_STRUCT(nexmark::TopBids, top, leaders);
BOOST_HANA_ADAPT_STRUCT(nexmark::Newcomer, name, sells);

namespace nexmark {

void q5(const Site& site) {
  site.bids<mr::Bytes>()
      .group_by_key()
      .window(mr::hopping(10s, 2s))
      .count("bids")
      .to_stream()
      .map([](const auto& bids) { return mr::KeyValue{millis(bids.start), std::pair(bids.value, bids.key)}; })
      .group_by_key()
      .window(mr::tumbling(2s))
      .aggregate<HotAuctions>("hottest")
      .to_stream()
      .map_values([](const auto& hottest) { return hottest.value; })
      .to(site.sink);
}

void q7(const Site& site) {
  site.bids()
      .map_values([](const Bid& bid) { return std::pair(bid.price, std::tuple(bid.auction, bid.bidder, bid.time)); })
      .window_all(mr::tumbling(10s))
      .aggregate<TopBids>("highest")
      .to_stream()
      .map([](const auto& highest) { return mr::KeyValue{millis(highest.start), highest.value}; })
      .to(site.sink);
}

void q8(const Site& site) {
  const auto sellers =
      site.auctions().map([](const Auction& auction) { return mr::KeyValue{auction.seller, Newcomer{.sells = true}}; });
  site.persons()
      .map_values([](const Person& person) { return Newcomer{.name = person.name}; })
      .merge(sellers)
      .group_by_key()
      .window(mr::tumbling(10s))
      .aggregate<Newcomer>("newcomers")
      .to_stream()
      .filter([](const auto& person) { return person.value.name && person.value.sells; })
      .map([](const auto& person) {
        return mr::KeyValue{std::to_string(person.key) + '@' + std::to_string(millis(person.start)),
                            *person.value.name};
      })
      .to(site.sink);
}

void q11(const Site& site) {
  site.bids()
      .group_by(&Bid::bidder)
      .window(mr::session(10s))
      .count("sessions")
      .to_stream()
      .map([](const auto& session) {
        return mr::KeyValue{std::to_string(session.key) + '@' + std::to_string(millis(session.start)) + '-' +
                                std::to_string(millis(session.end)),
                            session.value};
      })
      .to(site.sink);
}

}  // namespace nexmark
