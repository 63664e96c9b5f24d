#include <algorithm>
#include <array>

#include "events.hpp"

namespace nexmark {

struct ChannelBid {
  Number auction = 0;
  Number bidder = 0;
  Number price = 0;
  std::string channel;
};

/// A count in total and in each of the three price bands.
struct Bands {
  Number all = 0;
  Number low = 0;
  Number middle = 0;
  Number high = 0;

  static Bands of(Number price) {
    const bool low = price < 10'000;
    const bool high = price >= 1'000'000;
    return {1, Number{low}, Number{!low && !high}, Number{high}};
  }
  void add(Number price) { merge(of(price)); }
  void merge(const Bands& other) {
    *this = {all + other.all, low + other.low, middle + other.middle, high + other.high};
  }
  /// Returns a copy in which each count that is not zero becomes 1.
  [[nodiscard]] Bands presence() const { return {1, Number{low > 0}, Number{middle > 0}, Number{high > 0}}; }
};

struct Activity {
  Bands bids;
  Bands bidders;
  Bands auctions;

  void add(const Activity& other) { merge(other); }
  void merge(const Activity& other) {
    bids.merge(other.bids);
    bidders.merge(other.bidders);
    auctions.merge(other.auctions);
  }
};

struct Prices {
  Bands bids;
  Number lowest = INT64_MAX;
  Number highest = 0;
  Number total = 0;
  Number mean = 0;

  void add(const Bid& bid) { merge({Bands::of(bid.price), bid.price, bid.price, bid.price}); }
  void merge(const Prices& other) {
    bids.merge(other.bids);
    lowest = std::min(lowest, other.lowest);
    highest = std::max(highest, other.highest);
    total += other.total;
  }
  [[nodiscard]] Prices result() const { return {bids, lowest, highest, total, total / bids.all}; }
};

}  // namespace nexmark

BOOST_HANA_ADAPT_STRUCT(nexmark::ChannelBid, auction, bidder, price, channel);
BOOST_HANA_ADAPT_STRUCT(nexmark::Bands, all, low, middle, high);
BOOST_HANA_ADAPT_STRUCT(nexmark::Activity, bids, bidders, auctions);
BOOST_HANA_ADAPT_STRUCT(nexmark::Prices, bids, lowest, highest, total, mean);

namespace nexmark {
namespace {

std::string in_day(const std::string& key, mr::Time start) { return key + '@' + std::to_string(millis(start)); }

// A day has too many distinct bidders for one accumulator. So a first window aggregates by bidder and by auction, and a
// second window counts the results of the first.
void report_activity(const Site& site, bool by_channel) {
  const auto bids = site.bids<ChannelBid>();
  const auto each = [&](const std::string& name, Number ChannelBid::* who) {
    return bids
        .map([=](const ChannelBid& bid) {
          return mr::KeyValue{std::pair(by_channel ? bid.channel : std::string(), bid.*who), bid.price};
        })
        .group_by_key()
        .window(mr::tumbling(24h))
        .aggregate<Bands>(name)
        .to_stream();
  };
  const auto bidders = each("bidders", &ChannelBid::bidder).map([](const auto& day) {
    return mr::KeyValue{day.key.first, Activity{.bids = day.value, .bidders = day.value.presence()}};
  });
  const auto auctions = each("auctions", &ChannelBid::auction).map([](const auto& day) {
    return mr::KeyValue{day.key.first, Activity{.auctions = day.value.presence()}};
  });
  bidders.merge(auctions)
      .group_by_key()
      .window(mr::tumbling(24h))
      .aggregate<Activity>("activity")
      .to_stream()
      .map([](const auto& day) { return mr::KeyValue{in_day(day.key, day.start), day.value}; })
      .to(site.sink);
}

}  // namespace

void q15(const Site& site) { report_activity(site, false); }
void q16(const Site& site) { report_activity(site, true); }

void q17(const Site& site) {
  site.bids()
      .group_by_key()
      .window(mr::tumbling(24h))
      .aggregate<Prices>("prices")
      .to_stream()
      .map([](const auto& day) { return mr::KeyValue{in_day(std::to_string(day.key), day.start), day.value}; })
      .to(site.sink);
}

void q18(const Site& site) {
  site.bids()
      .group_by([](const Bid& bid) { return std::pair(bid.bidder, bid.auction); })
      .aggregate("latest", mr::agg::last())
      .to(site.sink);
}

void q19(const Site& site) {
  const auto bidder_and_price = [](const Bid& bid) { return std::pair(bid.bidder, bid.price); };
  site.bids()
      .group_by_key()
      .aggregate("highest", mr::agg::top_k(10, &Bid::price, bidder_and_price))
      .limit_rate("calm", 1s)
      .to(site.sink);
}

}  // namespace nexmark
