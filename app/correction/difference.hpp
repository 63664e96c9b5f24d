#pragma once

#include <array>
#include <functional>
#include <string>

#include <millrace/app/correction/keyed_output.hpp>

namespace millrace::detail {

/// Compares the rows that an output holds with those that it should hold, for the event times in `[from, to)`.
class Difference {
 public:
  struct Scope {
    Time from = time_before_all;
    Time to = time_after_all;
    /// The workers have written all results with earlier times. It is not before `to`.
    Time closed_until = time_after_all;
    /// Whether rows of an unknown writer count as the application's own.
    bool is_sole_writer = false;
    /// All closed windows have been computed, so that the rows outside the range can be compared too.
    bool compares_outside = false;
  };

  /// A wanted row from outside the range counts only if the row that it replaces is within it. The tables must outlive
  /// this object.
  Difference(RowTable& held, RowTable& wanted, const Scope& scope);

  [[nodiscard]] std::size_t corrections() const { return count(Kind::changed) + count(Kind::added) + deletions(); }
  [[nodiscard]] std::size_t deletions() const { return count(Kind::deleted); }
  /// The rows that may be wrong, but whose writer or time is not known.
  [[nodiscard]] std::size_t doubtful() const { return count(Kind::of_unknown_writer) + count(Kind::undated); }
  /// The rows outside the range that are wrong or have vanished.
  [[nodiscard]] std::size_t wrong_outside() const { return count(Kind::outside); }
  /// Returns the counts, and some examples of old rows against new ones.
  [[nodiscard]] std::string describe(const KeyedOutput& output) const;
  void apply(KeyedOutput& output);

 private:
  enum class Kind : std::uint8_t {
    changed,
    added,
    deleted,
    equal,
    of_unknown_writer,
    of_another_writer,
    undated,
    outside
  };

  void compare(const std::function<void(Kind, RowCorrection)>& visit);
  [[nodiscard]] bool is_in_range(const OutputRow& row) const { return row.time >= scope_.from && row.time < scope_.to; }
  [[nodiscard]] Kind unless_foreign(Kind kind, const OutputRow& held) const;
  [[nodiscard]] std::size_t count(Kind kind) const { return counts_[static_cast<std::size_t>(kind)]; }

  RowTable& held_;
  RowTable& wanted_;
  Scope scope_;
  std::array<std::size_t, 8> counts_{};
  std::vector<RowCorrection> examples_;
};

}  // namespace millrace::detail
