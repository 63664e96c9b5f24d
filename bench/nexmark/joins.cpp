#include <tuple>
#include <variant>

#include "events.hpp"

namespace nexmark {

struct LocalAuction {
  std::string name;
  std::string city;
  std::string state;
  Number auction = 0;
};

/// An auction with its best bid so far. Bids that are read before their auction wait in `early`.
struct Lot {
  std::optional<Auction> auction;
  std::optional<Bid> best;
  std::vector<Bid> early;

  [[nodiscard]] bool is_beaten_by(const Bid& bid) const {
    const auto rank = [](const Bid& each) { return std::tuple(-each.price, each.time, each.bidder); };
    return bid.time >= auction->time && bid.time <= auction->expires && (!best || rank(bid) < rank(*best));
  }
};

struct Takings {
  Number auctions = 0;
  Number total = 0;
};

struct MeanPrice {
  Number auctions = 0;
  Number mean = 0;
};

struct Winner {
  std::string item;
  Number seller = 0;
  Number bidder = 0;
  Number price = 0;
  Number time = 0;
};

}  // namespace nexmark

BOOST_HANA_ADAPT_STRUCT(nexmark::LocalAuction, name, city, state, auction);
BOOST_HANA_ADAPT_STRUCT(nexmark::Lot, auction, best, early);
BOOST_HANA_ADAPT_STRUCT(nexmark::Takings, auctions, total);
BOOST_HANA_ADAPT_STRUCT(nexmark::MeanPrice, auctions, mean);
BOOST_HANA_ADAPT_STRUCT(nexmark::Winner, item, seller, bidder, price, time);

namespace nexmark {
namespace {

bool in_category_10(const Auction& auction) { return auction.category == 10; }

Winner winner_of(const Auction& auction, const Bid& bid) {
  return {auction.item, auction.seller, bid.bidder, bid.price, bid.time};
}

// Returns a stream with one record for each bid that becomes its auction's best. The record is the result of `report`,
// which sees the lot as it was before the bid.
template <class T>
auto leads(const Site& site, T (*report)(const Lot&, const Bid&)) {
  using Event = std::variant<Auction, Bid>;
  const auto as_event = [](const auto& event) { return Event(event); };
  const auto processor =
      site.auctions().map_values(as_event).merge(site.bids().map_values(as_event)).processor("leads");
  const auto lots = processor.template store<Lot>("lots");
  const auto output = processor.template output<T>();
  processor.on_record([=](mr::Context<Number>& context, const Event& event) {
    Lot& lot = context[lots].update(context.key());
    const auto offer = [&](const Bid& bid) {
      if (!lot.is_beaten_by(bid)) return;
      context.send(output, report(lot, bid));
      lot.best = bid;
    };
    if (const Bid* bid = std::get_if<Bid>(&event)) return lot.auction ? offer(*bid) : lot.early.push_back(*bid);
    lot.auction = std::get<Auction>(event);
    for (const Bid& bid : std::exchange(lot.early, {})) offer(bid);
  });
  return output;
}

}  // namespace

void q3(const Site& site) {
  const auto locals = site.persons().filter(
      [](const Person& person) { return person.state == "OR" || person.state == "ID" || person.state == "CA"; });
  site.auctions()
      .filter(in_category_10)
      .map([](const Auction& auction) { return mr::KeyValue{auction.seller, auction.id}; })
      .join("sellers", locals, mr::within(mr::unlimited),
            [](Number auction, const Person& seller) {
              return LocalAuction{seller.name, seller.city, seller.state, auction};
            })
      .to(site.sink);
}

void q4(const Site& site) {
  const auto rise = [](const Lot& lot, const Bid& bid) {
    return mr::KeyValue{lot.auction->category,
                        lot.best ? Takings{0, bid.price - lot.best->price} : Takings{1, bid.price}};
  };
  leads(site, +rise)
      .group_by_key()
      .reduce("takings",
              [](const Takings& one, const Takings& other) {
                return Takings{one.auctions + other.auctions, one.total + other.total};
              })
      .limit_rate("calm", 1s)
      .map_values([](const Takings& all) { return MeanPrice{all.auctions, all.total / all.auctions}; })
      .to(site.sink);
}

void q9(const Site& site) {
  leads(site, +[](const Lot& lot, const Bid& bid) { return winner_of(*lot.auction, bid); }).to(site.sink);
}

void q20(const Site& site) {
  site.auctions().filter(in_category_10).join("lots", site.bids(), mr::within(mr::unlimited), winner_of).to(site.sink);
}

}  // namespace nexmark
