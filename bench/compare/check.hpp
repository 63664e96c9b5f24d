#pragma once

#include <optional>
#include <string_view>

#include "results.hpp"

namespace compare {

/// Holds an engine's records to the model's.
class Check {
 public:
  enum class Kind {
    /// Each must come exactly once, and `take` throws at any other.
    every_record,
    /// They are updates and deletes of rows, which must end up as the model's.
    last_of_each_key,
  };

  /// The results must outlive it.
  Check(const Results& expected, Kind kind);

  void take(std::string_view key, std::optional<std::string_view> value);

  [[nodiscard]] bool complete() const { return mismatches_ == 0; }

  /// Throws unless it is.
  void require_complete() const;

 private:
  /// Hashes of values, or 0 for no row.
  struct Row {
    std::uint64_t expected = 0;
    std::uint64_t last = 0;
  };

  const Results& expected_;
  Kind kind_;
  boost::unordered_flat_map<Results::Hashes, std::int64_t> awaited_;
  boost::unordered_flat_map<std::uint64_t, Row> rows_;
  std::int64_t mismatches_;
};

}  // namespace compare
