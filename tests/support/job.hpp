#pragma once

#include <map>
#include <random>

#include "support/harness.hpp"

/// Counts by name how often each fault and each other notable event has occurred. The counts show that the runs have
/// tested something.
using Tally = std::map<std::string, std::size_t>;

/// A job for the simulation: a topology with seeded settings, seeded input, and a model that knows the right results.
class Job {
 public:
  explicit Job(unsigned seed) : random_(seed) {}
  virtual ~Job() = default;

  /// Returns a random number from `low` to `high`, both included.
  std::int64_t between(std::int64_t low, std::int64_t high) {
    return low + static_cast<std::int64_t>(random_() % (high - low + 1));
  }
  bool one_in(std::int64_t chances) { return between(1, chances) == 1; }
  [[nodiscard]] mr::detail::EngineSettings random_settings();

  [[nodiscard]] const mr::Topology& topology() const { return topology_; }
  /// Returns the number of partitions of each source topic.
  [[nodiscard]] virtual mr::detail::TopicSizes topics() const = 0;

  /// Writes the input that must be there before any worker starts.
  virtual void put_first(mr::detail::MemoryLog& /*log*/) {}
  virtual void put_random(mr::detail::MemoryLog& log) = 0;
  /// Writes the last input, which makes all results final.
  virtual void put_last(mr::detail::MemoryLog& log) = 0;

  /// Returns how the committed results differ from the model's, or an empty text if they agree.
  [[nodiscard]] virtual std::string verdict(const mr::detail::MemoryLog& log, Tally& tally) const = 0;

  /// Returns how often the job's effects have fired. If they have fired at all, the simulation also resets the job and
  /// runs it again, and no effect may fire in that second run.
  [[nodiscard]] virtual std::size_t effects() const { return 0; }

  mr::detail::FailureOptions failures;

 protected:
  mr::Topology topology_;

 private:
  std::mt19937 random_;
};

/// Describes how two sorted lists differ. Returns an empty text if they are equal.
std::string difference(std::string_view what, const Lines& got, const Lines& expected);
