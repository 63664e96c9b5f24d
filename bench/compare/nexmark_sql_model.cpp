// The results of the queries in bench/sql/. A row that is only added has no key.
#include <fmt/chrono.h>

#include "nexmark_model.hpp"
#include "nexmark_rules.hpp"

namespace compare::nexmark {
namespace in_sql {
namespace {

using fmt::format;

auto instant(Number time) { return std::chrono::sys_seconds(std::chrono::seconds(time / 1000)); }
std::string day_of(Number time) { return format("{:%F}", instant(time)); }
std::string minute_of(Number time) { return format("{:%R}", instant(time)); }

// A row's value starts with the columns of its key.
void upsert(Results& results, const std::string& key_columns, const std::string& others) {
  results.add('{' + key_columns + '}', '{' + key_columns + ',' + others + '}');
}

std::string bid_columns(const Bid& bid) {
  return format(R"("auction":{},"bidder":{},"price":{})", bid.auction, bid.bidder, bid.price);
}

std::string band_columns(std::string_view name, const Offers& bids, Number Offer::* of = nullptr) {
  const auto [all, low, middle, high] = count_in_bands(bids, of);
  return format(R"("{0}":{1},"low_{0}":{2},"middle_{0}":{3},"high_{0}":{4})", name, all, low, middle, high);
}

std::string activity_columns(const Offers& bids) {
  return format("{},{},{}", band_columns("bids", bids), band_columns("bidders", bids, &Offer::bidder),
                band_columns("auctions", bids, &Offer::auction));
}

// `row` returns a bid's result, or an empty text if it has none.
template <std::string (*row)(const Bid&)>
void for_each_bid(const Events& events, Results& results) {
  events.each_bid([&](const Bid& bid) {
    if (const std::string text = row(bid); !text.empty()) results.add("", text);
  });
}

std::string q0(const Bid& bid) { return bid.json; }

std::string q2(const Bid& bid) {
  return bid.auction % 123 == 0 ? format(R"({{"auction":{},"price":{}}})", bid.auction, bid.price) : "";
}

void q3(const Events& events, Results& results) {
  each_local_sale(events, [&](const Person& seller, const Auction& auction) {
    results.add("", format(R"({{"name":"{}","city":"{}","state":"{}","auction":{}}})", seller.name, seller.city,
                           seller.state, auction.id));
  });
}

void q4(const Events& events, Results& results) {
  for (const auto& [category, sold] : takings_by_category(events)) {
    upsert(results, format(R"("category":{})", category),
           format(R"("auctions":{},"mean":{})", sold.first, sold.second / sold.first));
  }
}

void q5(const Events& events, Results& results) {
  each_busiest(events, [&](Number /*start*/, Number top, const std::vector<Number>& leaders) {
    for (const Number auction : leaders) results.add("", format(R"({{"auction":{},"bids":{}}})", auction, top));
  });
}

void q7(const Events& events, Results& results) {
  for (const auto& [start, bids] : bids_by(events, [](const Bid& bid) { return start_of(bid.time, 10'000); })) {
    for (const Number top = std::ranges::max(bids, {}, &Offer::price).price; const Offer& bid : bids) {
      if (bid.price != top) continue;
      results.add(
          "", format(R"({{"auction":{},"bidder":{},"price":{},"time":{}}})", bid.auction, bid.bidder, top, bid.time));
    }
  }
}

void q8(const Events& events, Results& results) {
  each_new_seller(events, [&](const Person& person) {
    results.add("", format(R"({{"id":{},"name":"{}"}})", person.id, person.name));
  });
}

void q9(const Events& events, Results& results) {
  each_winner(events, [&](const Auction& auction, const Offer& bid) {
    upsert(results, format(R"("auction":{})", auction.id), sale_columns(auction, bid));
  });
}

std::string q10(const Bid& bid) {
  return format(R"({{{},"extra":"{}","day":"{}","minute":"{}"}})", bid_columns(bid), bid.extra, day_of(bid.time),
                minute_of(bid.time));
}

void q11(const Events& events, Results& results) {
  each_session(events, [&](std::span<const Offer> bids) {
    results.add("", format(R"({{"bidder":{},"bids":{},"first_time":{}}})", bids[0].bidder, bids.size(), bids[0].time));
  });
}

void q15(const Events& events, Results& results) {
  for (const auto& [date, bids] : bids_by(events, [](const Bid& bid) { return day_of(bid.time); }))
    upsert(results, format(R"("day":"{}")", date), activity_columns(bids));
}

void q16(const Events& events, Results& results) {
  const auto key_of = [](const Bid& bid) {
    return format(R"("channel":"{}","day":"{}")", bid.channel, day_of(bid.time));
  };
  for (const auto& [key, bids] : bids_by(events, key_of))
    upsert(results, key, format(R"("last_minute":"{}",{})", minute_of(bids.back().time), activity_columns(bids)));
}

void q17(const Events& events, Results& results) {
  const auto key_of = [](const Bid& bid) {
    return format(R"("auction":{},"day":"{}")", bid.auction, day_of(bid.time));
  };
  for (const auto& [key, bids] : bids_by(events, key_of)) {
    const auto [lowest, highest] = std::ranges::minmax(bids, {}, &Offer::price);
    Number total = 0;
    for (const Offer& bid : bids) total += bid.price;
    upsert(results, key,
           format(R"({},"lowest":{},"highest":{},"mean":{},"total":{})", band_columns("bids", bids), lowest.price,
                  highest.price, total / std::ssize(bids), total));
  }
}

void q18(const Events& events, Results& results) {
  const auto key_of = [](const Bid& bid) { return format(R"("bidder":{},"auction":{})", bid.bidder, bid.auction); };
  for (const auto& [key, bids] : bids_by(events, key_of))
    upsert(results, key, format(R"("price":{},"time":{})", bids.back().price, bids.back().time));
}

void q19(const Events& events, Results& results) {
  for (auto& [auction, bids] : bids_by_auction(events)) {
    std::ranges::sort(bids, {}, [](const Offer& bid) { return std::pair(-bid.price, bid.bidder); });
    for (std::size_t rank = 0; rank < std::min<std::size_t>(bids.size(), 10); ++rank) {
      upsert(results, format(R"("auction":{},"n":{})", auction, rank + 1),
             format(R"("bidder":{},"price":{})", bids[rank].bidder, bids[rank].price));
    }
  }
}

void q20(const Events& events, Results& results) {
  each_bid_in_category(events, [&](const Auction& auction, const Offer& bid) {
    results.add("", '{' + sale_columns(auction, bid) + '}');
  });
}

std::string q21(const Bid& bid) {
  static const std::map<std::string, std::string> hot{{"search", "a"}, {"social", "b"}, {"video", "c"}, {"mail", "d"}};
  return format(R"({{{},"channel_id":"{}"}})", bid_columns(bid),
                hot.contains(bid.channel) ? hot.at(bid.channel) : bid.channel.substr(bid.channel.find('-') + 1));
}

std::string q22(const Bid& bid) {
  return format(R"({{{},"host":"example.com","folder":"{}","page":"item?from={}"}})", bid_columns(bid), bid.folder,
                bid.channel);
}

void q23(const Events& events, Results& results) {
  auto bids = bids_by(events, [](const Bid& bid) { return bid.bidder; });
  std::map<Number, std::string> names;
  events.each_person([&](const Person& person) { names[person.id] = person.name; });
  events.each_auction([&](const Auction& auction) {
    if (!names.contains(auction.seller)) return;
    for (const Offer& bid : bids[auction.seller]) {
      results.add(
          "", format(R"({{"name":"{}","price":{},"own_auction":{}}})", names[auction.seller], bid.price, auction.id));
    }
  });
}

const std::map<std::string_view, void (*)(const Events&, Results&)>& queries() {
  static const std::map<std::string_view, void (*)(const Events&, Results&)> all{{"q0", for_each_bid<q0>},
                                                                                 {"q1", for_each_bid<converted>},
                                                                                 {"q2", for_each_bid<q2>},
                                                                                 {"q3", q3},
                                                                                 {"q4", q4},
                                                                                 {"q5", q5},
                                                                                 {"q7", q7},
                                                                                 {"q8", q8},
                                                                                 {"q9", q9},
                                                                                 {"q10", for_each_bid<q10>},
                                                                                 {"q11", q11},
                                                                                 {"q15", q15},
                                                                                 {"q16", q16},
                                                                                 {"q17", q17},
                                                                                 {"q18", q18},
                                                                                 {"q19", q19},
                                                                                 {"q20", q20},
                                                                                 {"q21", for_each_bid<q21>},
                                                                                 {"q22", for_each_bid<q22>},
                                                                                 {"q23", q23}};
  return all;
}

}  // namespace
}  // namespace in_sql

Results sql_model(std::string_view query, const Events& events) {
  Results results;
  in_sql::queries().at(query)(events, results);
  return results;
}

}  // namespace compare::nexmark
