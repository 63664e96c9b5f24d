#include "events.hpp"

namespace nexmark {

struct WholeBid {
  Number auction = 0;
  Number bidder = 0;
  Number price = 0;
  std::string channel;
  std::string url;
  Number time = 0;
  std::string extra;
};

struct PaddedBid {
  Number auction = 0;
  Number bidder = 0;
  Number price = 0;
  Number time = 0;
  std::string extra;
};

struct Offer {
  Number auction = 0;
  Number price = 0;
};

}  // namespace nexmark

BOOST_HANA_ADAPT_STRUCT(nexmark::WholeBid, auction, bidder, price, channel, url, time, extra);
BOOST_HANA_ADAPT_STRUCT(nexmark::PaddedBid, auction, bidder, price, time, extra);
BOOST_HANA_ADAPT_STRUCT(nexmark::Offer, auction, price);

namespace nexmark {

void q0(const Site& site) { site.bids<WholeBid>().to(site.sink); }

void q1(const Site& site) {
  site.bids<PaddedBid>()
      .map_values([](PaddedBid bid) {
        bid.price = bid.price * 908 / 1000;
        return bid;
      })
      .to(site.sink);
}

void q2(const Site& site) {
  site.bids<Offer>().filter([](const Offer& offer) { return offer.auction % 123 == 0; }).to(site.sink);
}

}  // namespace nexmark
