// What the models of the queries in the DSL and in SQL have in common.
#pragma once

#include <algorithm>
#include <array>
#include <map>
#include <set>
#include <span>
#include <tuple>
#include <vector>

#include <fmt/format.h>

#include "nexmark_events.hpp"

namespace compare::nexmark {

inline Number start_of(Number time, Number size) { return time - time % size; }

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

inline auto bids_by_auction(const Events& events) {
  return bids_by(events, [](const Bid& bid) { return bid.auction; });
}

inline void each_winner(const Events& events, const std::function<void(const Auction&, const Offer&)>& take) {
  auto bids = bids_by_auction(events);
  events.each_auction([&](const Auction& auction) {
    Offers& offers = bids[auction.id];
    std::erase_if(offers, [&](const Offer& bid) { return bid.time < auction.time || bid.time > auction.expires; });
    const auto rank = [](const Offer& bid) { return std::tuple(-bid.price, bid.time, bid.bidder); };
    if (!offers.empty()) take(auction, std::ranges::min(offers, {}, rank));
  });
}

// Returns the number of bids in total and in each price band. If `of` is given, it counts the distinct values of that
// field instead.
inline std::array<std::size_t, 4> count_in_bands(const Offers& bids, Number Offer::* of = nullptr) {
  std::array<std::set<Number>, 4> seen;
  for (Number place = 0; const Offer& bid : bids) {
    const Number value = of != nullptr ? bid.*of : place++;
    seen[0].insert(value);
    seen[bid.price < 10'000 ? 1 : bid.price < 1'000'000 ? 2 : 3].insert(value);
  }
  return {seen[0].size(), seen[1].size(), seen[2].size(), seen[3].size()};
}

// Calls `take` with the start of each hopping window, its highest number of bids, and the auctions that have so many.
inline void each_busiest(const Events& events,
                         const std::function<void(Number, Number, const std::vector<Number>&)>& take) {
  std::map<Number, std::map<Number, Number>> windows;
  events.each_bid([&](const Bid& bid) {
    for (Number start = start_of(bid.time, 2000); start + 10'000 > bid.time; start -= 2000)
      ++windows[start][bid.auction];
  });
  for (const auto& [start, counts] : windows) {
    std::map<Number, std::vector<Number>> by_count;
    for (const auto& [auction, count] : counts) by_count[count].push_back(auction);
    take(start, by_count.rbegin()->first, by_count.rbegin()->second);
  }
}

// Calls `take` with the bids of each session of each bidder.
inline void each_session(const Events& events, const std::function<void(std::span<const Offer>)>& take) {
  for (const auto& [bidder, bids] : bids_by(events, [](const Bid& bid) { return bid.bidder; })) {
    for (std::size_t first = 0, last = 0; last < bids.size(); ++last) {
      if (last + 1 < bids.size() && bids[last + 1].time - bids[last].time <= 10'000) continue;
      take(std::span(bids).subspan(first, last + 1 - first));
      first = last + 1;
    }
  }
}

// Calls `take` with each auction of category 10 whose seller is in one of three states.
inline void each_local_sale(const Events& events, const std::function<void(const Person&, const Auction&)>& take) {
  std::map<Number, Person> locals;
  events.each_person([&](const Person& person) {
    if (person.state == "OR" || person.state == "ID" || person.state == "CA") locals[person.id] = person;
  });
  events.each_auction([&](const Auction& auction) {
    if (auction.category == 10 && locals.contains(auction.seller)) take(locals[auction.seller], auction);
  });
}

// Calls `take` with each bid for an auction of category 10.
inline void each_bid_in_category(const Events& events, const std::function<void(const Auction&, const Offer&)>& take) {
  auto bids = bids_by_auction(events);
  events.each_auction([&](const Auction& auction) {
    if (auction.category != 10) return;
    for (const Offer& bid : bids[auction.id]) take(auction, bid);
  });
}

// Returns the JSON members of a bid with its auction.
inline std::string sale_columns(const Auction& auction, const Offer& bid) {
  return fmt::format(R"("item":"{}","seller":{},"bidder":{},"price":{},"time":{})", auction.item, auction.seller,
                     bid.bidder, bid.price, bid.time);
}

// Calls `take` with each person who opens an auction in the window in which they have registered.
inline void each_new_seller(const Events& events, const std::function<void(const Person&)>& take) {
  std::set<std::pair<Number, Number>> sellers;
  events.each_auction([&](const Auction& auction) { sellers.emplace(auction.seller, start_of(auction.time, 10'000)); });
  events.each_person([&](const Person& person) {
    if (sellers.contains({person.id, start_of(person.time, 10'000)})) take(person);
  });
}

// Returns each category's number of winning bids and their total.
inline std::map<Number, std::pair<Number, Number>> takings_by_category(const Events& events) {
  std::map<Number, std::pair<Number, Number>> takings;
  each_winner(events, [&](const Auction& auction, const Offer& bid) {
    ++takings[auction.category].first;
    takings[auction.category].second += bid.price;
  });
  return takings;
}

}  // namespace compare::nexmark
