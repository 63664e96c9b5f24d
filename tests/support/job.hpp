#pragma once

#include <map>
#include <random>

#include "support/harness.hpp"

/// How often each fault has struck, and other things that show the runs to be worth something.
using Tally = std::map<std::string, std::size_t>;

/// A topology with seeded settings, seeded input for it, and a model that knows the right results.
class Job {
 public:
  explicit Job(unsigned seed) : random_(seed) {}
  virtual ~Job() = default;

  /// From `low` to `high`, both included.
  std::int64_t between(std::int64_t low, std::int64_t high) {
    return low + static_cast<std::int64_t>(random_() % (high - low + 1));
  }
  bool one_in(std::int64_t chances) { return between(1, chances) == 1; }
  [[nodiscard]] mr::detail::EngineSettings random_settings();

  [[nodiscard]] const mr::Topology& topology() const { return topology_; }
  /// Of its sources.
  [[nodiscard]] virtual mr::detail::TopicSizes topics() const = 0;

  /// What is there before any worker starts.
  virtual void put_first(mr::detail::MemoryLog& /*log*/) {}
  virtual void put_random(mr::detail::MemoryLog& log) = 0;
  /// Makes all results final.
  virtual void put_last(mr::detail::MemoryLog& log) = 0;

  /// How the committed results differ from the model's, or nothing.
  [[nodiscard]] virtual std::string verdict(const mr::detail::MemoryLog& log, Tally& tally) const = 0;

  /// How often its effects have fired. If ever, it is also reset and run again, and they must not fire then.
  [[nodiscard]] virtual std::size_t effects() const { return 0; }

  mr::detail::FailureOptions failures;

 protected:
  mr::Topology topology_;

 private:
  std::mt19937 random_;
};

/// Both must be sorted. Empty if they are equal.
std::string difference(std::string_view what, const Lines& got, const Lines& expected);
