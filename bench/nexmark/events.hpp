// The events that the queries read. A query declares only the fields that it uses, and the decoder skips the rest.
#pragma once

#include <millrace/millrace.hpp>

namespace nexmark {

namespace mr = millrace;
using namespace std::chrono_literals;
using Number = std::int64_t;

struct Person {
  std::string name;
  std::string city;
  std::string state;
};

struct Auction {
  Number id = 0;
  std::string item;
  Number time = 0;
  Number expires = 0;
  Number seller = 0;
  Number category = 0;
};

struct Bid {
  Number auction = 0;
  Number bidder = 0;
  Number price = 0;
  Number time = 0;
};

/// A query's topology and topics. A person or an auction is keyed by its id, and a bid by its auction's id. Every
/// record's time is its Kafka timestamp.
struct Site {
  mr::Topology& topology;
  std::string prefix;
  std::string sink;

  template <class V = Person>
  [[nodiscard]] mr::Stream<Number, V> persons() const {
    return read<V>("-persons");
  }
  template <class V = Auction>
  [[nodiscard]] mr::Stream<Number, V> auctions() const {
    return read<V>("-auctions");
  }
  template <class V = Bid>
  [[nodiscard]] mr::Stream<Number, V> bids() const {
    return read<V>("-bids");
  }

 private:
  template <class V>
  mr::Stream<Number, V> read(const char* name) const {
    return topology.stream<V, Number>(prefix + name, {.max_delay = 4s, .idle_timeout = mr::never});
  }
};

inline Number millis(mr::Time time) { return time.time_since_epoch().count(); }

// stateless.cpp
void q0(const Site& site);
void q1(const Site& site);
void q2(const Site& site);
// joins.cpp
void q3(const Site& site);
void q4(const Site& site);
void q9(const Site& site);
void q20(const Site& site);
// windows.cpp
void q5(const Site& site);
void q7(const Site& site);
void q8(const Site& site);
void q11(const Site& site);
// reports.cpp
void q15(const Site& site);
void q16(const Site& site);
void q17(const Site& site);
void q18(const Site& site);
void q19(const Site& site);

}  // namespace nexmark

BOOST_HANA_ADAPT_STRUCT(nexmark::Person, name, city, state);
BOOST_HANA_ADAPT_STRUCT(nexmark::Auction, id, item, time, expires, seller, category);
BOOST_HANA_ADAPT_STRUCT(nexmark::Bid, auction, bidder, price, time);
