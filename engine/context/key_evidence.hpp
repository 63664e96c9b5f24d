#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <string>

namespace millrace::detail {

/// What the records read so far have shown about how their keys are written and partitioned.
///
/// Keys that fail to meet are in different tasks, so no task can see the fault alone. All threads of a worker therefore
/// share one of these, and every checkpoint keeps a copy for the next run and for other workers.
class KeyEvidence {
 public:
  /// A set of bits for each subject, such as a topic. Whoever names the subject gives the bits their meaning. They are
  /// only ever added.
  using Facts = std::map<std::string, std::uint32_t>;

  /// Calls `change` with the facts, while no other thread can use them.
  template <class Change>
  auto update(const Change& change) {
    const std::scoped_lock lock(mutex_);
    return change(facts_);
  }

  void merge(const Facts& more) {
    update([&](Facts& facts) {
      for (const auto& [subject, bits] : more) facts[subject] |= bits;
    });
  }

  [[nodiscard]] Facts copy() {
    return update([](const Facts& facts) { return facts; });
  }

  [[nodiscard]] static std::uint32_t bits_of(const Facts& facts, const std::string& subject) {
    const auto found = facts.find(subject);
    return found != facts.end() ? found->second : 0;
  }

 private:
  std::mutex mutex_;
  Facts facts_;
};

}  // namespace millrace::detail
