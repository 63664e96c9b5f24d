#include "nexmark_model.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <set>
#include <tuple>

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace compare::nexmark {
namespace {

using std::to_string;
constexpr Number day = 86'400'000;

Number start_of(Number time, Number size) { return time - time % size; }

// A bid without its text fields.
struct Offer {
  explicit Offer(const Bid& bid) : auction(bid.auction), bidder(bid.bidder), price(bid.price), time(bid.time) {}

  Number auction;
  Number bidder;
  Number price;
  Number time;
};
using Offers = std::vector<Offer>;

// Groups the bids by `key_of`. Each group is in time order.
template <class KeyOf>
auto bids_by(const Events& events, const KeyOf& key_of) {
  std::map<std::invoke_result_t<KeyOf, Bid>, Offers> groups;
  events.each_bid([&](const Bid& bid) { groups[key_of(bid)].emplace_back(bid); });
  return groups;
}

auto bids_by_auction(const Events& events) {
  return bids_by(events, [](const Bid& bid) { return bid.auction; });
}

void each_winner(const Events& events, const std::function<void(const Auction&, const Offer&)>& take) {
  auto bids = bids_by_auction(events);
  events.each_auction([&](const Auction& auction) {
    Offers& offers = bids[auction.id];
    std::erase_if(offers, [&](const Offer& bid) { return bid.time < auction.time || bid.time > auction.expires; });
    const auto rank = [](const Offer& bid) { return std::tuple(-bid.price, bid.time, bid.bidder); };
    if (!offers.empty()) take(auction, std::ranges::min(offers, {}, rank));
  });
}

std::string with_auction(const Auction& auction, const Offer& bid) {
  return fmt::format(R"({{"item":"{}","seller":{},"bidder":{},"price":{},"time":{}}})", auction.item, auction.seller,
                     bid.bidder, bid.price, bid.time);
}

// Returns as JSON the number of bids in total and in each price band. If `of` is given, it counts the distinct values
// of that field instead.
std::string bands(const Offers& bids, Number Offer::* of = nullptr) {
  std::array<std::set<Number>, 4> seen;
  for (Number place = 0; const Offer& bid : bids) {
    const Number value = of != nullptr ? bid.*of : place++;
    seen[0].insert(value);
    seen[bid.price < 10'000 ? 1 : bid.price < 1'000'000 ? 2 : 3].insert(value);
  }
  return fmt::format(R"({{"all":{},"low":{},"middle":{},"high":{}}})", seen[0].size(), seen[1].size(), seen[2].size(),
                     seen[3].size());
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
  std::map<Number, Person> locals;
  events.each_person([&](const Person& person) {
    if (person.state == "OR" || person.state == "ID" || person.state == "CA") locals[person.id] = person;
  });
  events.each_auction([&](const Auction& auction) {
    if (auction.category != 10 || !locals.contains(auction.seller)) return;
    const Person& seller = locals[auction.seller];
    results.add(to_string(seller.id), fmt::format(R"({{"name":"{}","city":"{}","state":"{}","auction":{}}})",
                                                  seller.name, seller.city, seller.state, auction.id));
  });
}

void q4(const Events& events, Results& results) {
  std::map<Number, std::pair<Number, Number>> takings;
  each_winner(events, [&](const Auction& auction, const Offer& bid) {
    ++takings[auction.category].first;
    takings[auction.category].second += bid.price;
  });
  for (const auto& [category, sold] : takings) {
    results.add(to_string(category),
                fmt::format(R"({{"auctions":{},"mean":{}}})", sold.first, sold.second / sold.first));
  }
}

void q5(const Events& events, Results& results) {
  std::map<Number, std::map<Number, Number>> windows;
  events.each_bid([&](const Bid& bid) {
    for (Number start = start_of(bid.time, 2000); start + 10'000 > bid.time; start -= 2000)
      ++windows[start][bid.auction];
  });
  for (const auto& [start, counts] : windows) {
    std::map<Number, std::vector<Number>> by_count;
    for (const auto& [auction, count] : counts) by_count[count].push_back(auction);
    const auto& [top, leaders] = *by_count.rbegin();
    results.add(to_string(start), fmt::format(R"({{"top":{},"leaders":[{}]}})", top, fmt::join(leaders, ",")));
  }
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
  std::set<std::pair<Number, Number>> sellers;
  events.each_auction([&](const Auction& auction) { sellers.emplace(auction.seller, start_of(auction.time, 10'000)); });
  events.each_person([&](const Person& person) {
    const Number start = start_of(person.time, 10'000);
    if (sellers.contains({person.id, start})) results.add(fmt::format("{}@{}", person.id, start), person.name);
  });
}

void q9(const Events& events, Results& results) {
  each_winner(events, [&](const Auction& auction, const Offer& bid) {
    results.add(to_string(auction.id), with_auction(auction, bid));
  });
}

void q11(const Events& events, Results& results) {
  for (const auto& [bidder, bids] : bids_by(events, [](const Bid& bid) { return bid.bidder; })) {
    for (std::size_t first = 0, last = 0; last < bids.size(); ++last) {
      if (last + 1 < bids.size() && bids[last + 1].time - bids[last].time <= 10'000) continue;
      results.add(fmt::format("{}@{}-{}", bidder, bids[first].time, bids[last].time), to_string(last + 1 - first));
      first = last + 1;
    }
  }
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
  auto bids = bids_by_auction(events);
  events.each_auction([&](const Auction& auction) {
    if (auction.category != 10) return;
    for (const Offer& bid : bids[auction.id]) results.add(to_string(auction.id), with_auction(auction, bid));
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
