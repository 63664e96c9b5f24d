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
    Time from;
    Time to;
    /// Whether rows of an unknown writer count as the application's own.
    bool is_sole_writer = false;
  };

  /// `wanted` has no row from before that range, and its later rows are only protected. The tables must outlive this
  /// object.
  Difference(RowTable& held, RowTable& wanted, const Scope& scope);

  [[nodiscard]] std::size_t corrections() const { return count(Kind::changed) + count(Kind::added) + deletions(); }
  [[nodiscard]] std::size_t deletions() const { return count(Kind::deleted); }
  /// Returns the counts, and some examples of old rows against new ones.
  [[nodiscard]] std::string describe(const KeyedOutput& output) const;
  void apply(KeyedOutput& output);

 private:
  enum class Kind : std::uint8_t { changed, added, deleted, equal, of_unknown_writer, of_another_writer };

  void compare(const std::function<void(Kind, RowCorrection)>& visit);
  [[nodiscard]] Kind unless_foreign(Kind kind, const OutputRow& held) const;
  [[nodiscard]] std::size_t count(Kind kind) const { return counts_[static_cast<std::size_t>(kind)]; }

  RowTable& held_;
  RowTable& wanted_;
  Scope scope_;
  std::array<std::size_t, 6> counts_{};
  std::vector<RowCorrection> examples_;
};

}  // namespace millrace::detail
