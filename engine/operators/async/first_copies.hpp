#pragma once

#include <optional>
#include <string>
#include <vector>

#include <millrace/engine/context/context.hpp>
#include <millrace/engine/operators/timers/timers.hpp>

namespace millrace::detail {

/// Remembers, for a `deduplicate` that comes before an effect, which copy of each event has passed.
///
/// Among copies in different partitions, timing decides, so after a reset another may pass. An effect knows a record by
/// its origin, and would fire again or not at all. So `reset` puts what is remembered here into the effects' fences,
/// and the copy that passes afterward takes the origin of the one that had passed before.
class FirstCopies {
 public:
  /// That part of the operator's store has them.
  static constexpr char part = 'F';

  /// Nothing if no effect fires behind the operator that has the store `name`, or all copies come in one order.
  [[nodiscard]] static std::optional<FirstCopies> where_needed(TaskContext& context, const std::string& name,
                                                               Duration retention);

  /// Notes that a record passes, and that its copies are dropped up to `until`. Returns the info with which it goes on.
  [[nodiscard]] RecordInfo pass(const Record& record, std::string_view id, Time until);
  /// Notes that a copy of that record is dropped.
  void drop(const Record& record, std::string_view id, Time until);
  void expire(const Advance& advance);
  [[nodiscard]] Time due_at() const { return expiries_.due_at(); }

  /// Reads an entry of the part, from its key and its object in the stored format.
  [[nodiscard]] static EffectFence::FirstCopy read(std::string_view key, std::string_view object);

 private:
  FirstCopies(TaskContext& context, const std::string& name, Duration retention);

  [[nodiscard]] const OwnedOrigin* find_earlier(std::uint64_t id, Time effective_time) const;
  void keep_longer(Entry& copy, Time until);

  Duration retention_;
  Store& copies_;
  Timers expiries_;
  /// From the fences.
  std::vector<const std::vector<EffectFence::FirstCopy>*> earlier_;
};

}  // namespace millrace::detail
