#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

namespace compare::nexmark {

using Number = std::int64_t;

struct Person {
  Number id = 0;
  std::string name;
  std::string_view city;
  std::string_view state;
  Number time = 0;
  std::string json;
};

struct Auction {
  Number id = 0;
  std::string_view item;
  Number time = 0;
  Number expires = 0;
  Number seller = 0;
  Number category = 0;
  std::string json;
};

struct Bid {
  Number auction = 0;
  Number bidder = 0;
  Number price = 0;
  std::string channel;
  Number time = 0;
  std::string_view extra;
  std::string json;
};

/// The seeded stream of an auction site. Each event depends on its number alone, so a kind can be had without the rest.
class Events {
 public:
  /// Of every 50 events, so many are persons, auctions and bids, in this order.
  static constexpr Number persons_of_50 = 1;
  static constexpr Number auctions_of_50 = 3;
  static constexpr Number bids_of_50 = 46;

  /// `rounds` counts the fifties.
  Events(std::uint64_t seed, Number rounds);

  [[nodiscard]] Number rounds() const { return rounds_; }
  /// After the last event's time.
  [[nodiscard]] Number end() const;

  void each_person(const std::function<void(const Person&)>& take) const;
  void each_auction(const std::function<void(const Auction&)>& take) const;
  void each_bid(const std::function<void(const Bid&)>& take) const;

  /// The bid at that place among the bids, but with this time.
  [[nodiscard]] Bid bid(Number place, Number time) const;

 private:
  class Random;

  std::uint64_t seed_;
  Number rounds_;
  /// All texts are cut from it. It is far longer than a compressor's memory.
  std::string letters_;
};

}  // namespace compare::nexmark
