#pragma once

#include <optional>
#include <string>
#include <vector>

#include <millrace/engine/context/context.hpp>
#include <millrace/engine/operators/async/effect_fence.hpp>
#include <millrace/engine/operators/timers/timers.hpp>

namespace millrace::detail {

/// Remembers which copy of each event has passed a `deduplicate` that is upstream of an effect.
///
/// When the copies are in different partitions, timing decides which one passes, so after a reset another copy may
/// pass. An effect identifies a record by its origin, and would then fire twice or not at all. So `reset` adds the
/// first copies to the effects' fences, and the copy that passes after the reset takes the origin of the first.
class FirstCopies {
 public:
  /// The part of the operator's store that holds the first copies.
  static constexpr char part = 'F';
  /// The kind of the stores that may have that part.
  static constexpr const char* store_kind = "ids-seen";

  /// Returns nothing if no effect is called downstream of the operator with the store `name`, or if the copies always
  /// arrive in the same order.
  [[nodiscard]] static std::optional<FirstCopies> where_needed(TaskContext& context, const std::string& name,
                                                               Duration retention);

  /// Notes that a record passes, and that its copies are dropped up to `until`. Returns the info to send on with it.
  [[nodiscard]] RecordInfo pass(const Record& record, std::string_view id, Time until);
  /// Notes that `record` is dropped as a copy of one that has passed.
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
  /// The first copies from before the last reset, which the fences own.
  std::vector<const std::vector<EffectFence::FirstCopy>*> earlier_;
};

}  // namespace millrace::detail
