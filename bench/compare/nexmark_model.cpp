#include "nexmark_model.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "nexmark_rules.hpp"

namespace compare::nexmark {
namespace {

using std::to_string;
constexpr Number day = 86'400'000;

std::string with_auction(const Auction& auction, const Offer& bid) { return '{' + sale_columns(auction, bid) + '}'; }

std::string bands(const Offers& bids, Number Offer::* of = nullptr) {
  const auto [all, low, middle, high] = count_in_bands(bids, of);
  return fmt::format(R"({{"all":{},"low":{},"middle":{},"high":{}}})", all, low, middle, high);
}

void q0(const Events& events, Results& results) {
  events.each_bid([&](const Bid& bid) { results.add(to_string(bid.auction), bid.json); });
}

void q1(const Events& events, Results& results) {
  events.each_bid([&](const Bid& bid) { results.add(to_string(bid.auction), converted(bid)); });
}

void q2(const Events& events, Results& results) {
  events.each_bid([&](const Bid& bid) {
    if (bid.auction % 123 != 0) return;
    results.add(to_string(bid.auction), fmt::format(R"({{"auction":{},"price":{}}})", bid.auction, bid.price));
  });
}

void q3(const Events& events, Results& results) {
  each_local_sale(events, [&](const Person& seller, const Auction& auction) {
    results.add(to_string(seller.id), fmt::format(R"({{"name":"{}","city":"{}","state":"{}","auction":{}}})",
                                                  seller.name, seller.city, seller.state, auction.id));
  });
}

void q4(const Events& events, Results& results) {
  for (const auto& [category, sold] : takings_by_category(events)) {
    results.add(to_string(category),
                fmt::format(R"({{"auctions":{},"mean":{}}})", sold.first, sold.second / sold.first));
  }
}

void q5(const Events& events, Results& results) {
  each_busiest(events, [&](Number start, Number top, const std::vector<Number>& leaders) {
    results.add(to_string(start), fmt::format(R"({{"top":{},"leaders":[{}]}})", top, fmt::join(leaders, ",")));
  });
}

void q7(const Events& events, Results& results) {
  for (const auto& [start, bids] : bids_by(events, [](const Bid& bid) { return start_of(bid.time, 10'000); })) {
    const Number top = std::ranges::max(bids, {}, &Offer::price).price;
    std::multiset<std::array<Number, 3>> leaders;
    for (const Offer& bid : bids) {
      if (bid.price == top) leaders.insert({bid.auction, bid.bidder, bid.time});
    }
    std::vector<std::string> texts;
    for (const auto& leader : leaders) texts.push_back(fmt::format("[{}]", fmt::join(leader, ",")));
    results.add(to_string(start), fmt::format(R"({{"top":{},"leaders":[{}]}})", top, fmt::join(texts, ",")));
  }
}

void q8(const Events& events, Results& results) {
  each_new_seller(events, [&](const Person& person) {
    results.add(fmt::format("{}@{}", person.id, start_of(person.time, 10'000)), person.name);
  });
}

void q9(const Events& events, Results& results) {
  each_winner(events, [&](const Auction& auction, const Offer& bid) {
    results.add(to_string(auction.id), with_auction(auction, bid));
  });
}

void q11(const Events& events, Results& results) {
  each_session(events, [&](std::span<const Offer> bids) {
    results.add(fmt::format("{}@{}-{}", bids[0].bidder, bids[0].time, bids.back().time), to_string(bids.size()));
  });
}

template <bool ByChannel>
void activity(const Events& events, Results& results) {
  const auto key_of = [](const Bid& bid) {
    return fmt::format("{}@{}", ByChannel ? bid.channel : "", start_of(bid.time, day));
  };
  for (const auto& [key, bids] : bids_by(events, key_of)) {
    results.add(key, fmt::format(R"({{"bids":{},"bidders":{},"auctions":{}}})", bands(bids),
                                 bands(bids, &Offer::bidder), bands(bids, &Offer::auction)));
  }
}

void q17(const Events& events, Results& results) {
  const auto key_of = [](const Bid& bid) { return fmt::format("{}@{}", bid.auction, start_of(bid.time, day)); };
  for (const auto& [key, bids] : bids_by(events, key_of)) {
    const auto [lowest, highest] = std::ranges::minmax(bids, {}, &Offer::price);
    Number total = 0;
    for (const Offer& bid : bids) total += bid.price;
    results.add(key, fmt::format(R"({{"bids":{},"lowest":{},"highest":{},"total":{},"mean":{}}})", bands(bids),
                                 lowest.price, highest.price, total, total / std::ssize(bids)));
  }
}

void q18(const Events& events, Results& results) {
  for (const auto& [key, bids] : bids_by(events, [](const Bid& bid) { return std::pair(bid.bidder, bid.auction); })) {
    const Offer& bid = bids.back();
    results.add(fmt::format("[{},{}]", bid.bidder, bid.auction),
                fmt::format(R"({{"auction":{},"bidder":{},"price":{},"time":{}}})", bid.auction, bid.bidder, bid.price,
                            bid.time));
  }
}

void q19(const Events& events, Results& results) {
  for (auto& [auction, bids] : bids_by_auction(events)) {
    std::ranges::stable_sort(bids, std::greater(), &Offer::price);
    std::vector<std::string> texts;
    for (const Offer& bid : bids) {
      if (texts.size() < 10) texts.push_back(fmt::format("[{},{}]", bid.bidder, bid.price));
    }
    results.add(to_string(auction), fmt::format("[{}]", fmt::join(texts, ",")));
  }
}

void q20(const Events& events, Results& results) {
  each_bid_in_category(events, [&](const Auction& auction, const Offer& bid) {
    results.add(to_string(auction.id), with_auction(auction, bid));
  });
}

}  // namespace

std::string converted(const Bid& bid) {
  return fmt::format(R"({{"auction":{},"bidder":{},"price":{},"time":{},"extra":"{}"}})", bid.auction, bid.bidder,
                     bid.price * 908 / 1000, bid.time, bid.extra);
}

Results model(std::string_view query, const Events& events) {
  const std::map<std::string_view, void (*)(const Events&, Results&)> queries{{"q0", q0},
                                                                              {"q1", q1},
                                                                              {"q2", q2},
                                                                              {"q3", q3},
                                                                              {"q4", q4},
                                                                              {"q5", q5},
                                                                              {"q7", q7},
                                                                              {"q8", q8},
                                                                              {"q9", q9},
                                                                              {"q11", q11},
                                                                              {"q15", activity<false>},
                                                                              {"q16", activity<true>},
                                                                              {"q17", q17},
                                                                              {"q18", q18},
                                                                              {"q19", q19},
                                                                              {"q20", q20}};
  Results results;
  queries.at(query)(events, results);
  return results;
}

}  // namespace compare::nexmark
