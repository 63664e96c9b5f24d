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
  /// The part of the URL that follows the host.
  std::string_view folder;
  std::string json;
};

/// Generates the events of an auction site from a seed. Each event depends only on the seed and its own number, so one
/// kind of event can be generated without the others.
class Events {
 public:
  /// The stream consists of rounds of 50 events. Each round has this many persons, auctions and bids, in this order.
  static constexpr Number persons_of_50 = 1;
  static constexpr Number auctions_of_50 = 3;
  static constexpr Number bids_of_50 = 46;

  /// The stream has `rounds` times 50 events.
  Events(std::uint64_t seed, Number rounds);

  [[nodiscard]] Number rounds() const { return rounds_; }
  /// Returns the time at which the stream ends. No event is later.
  [[nodiscard]] Number end() const;

  void each_person(const std::function<void(const Person&)>& take) const;
  void each_auction(const std::function<void(const Auction&)>& take) const;
  void each_bid(const std::function<void(const Bid&)>& take) const;

  /// Returns the bid whose index among the bids is `place`, with its time set to `time`.
  [[nodiscard]] Bid bid(Number place, Number time) const;

 private:
  class Random;

  std::uint64_t seed_;
  Number rounds_;
  /// Random letters from which all texts are cut. The string is far longer than a compressor's window.
  std::string letters_;
};

}  // namespace compare::nexmark
