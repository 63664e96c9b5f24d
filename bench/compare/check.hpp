#pragma once

#include <optional>
#include <string_view>

#include "results.hpp"

namespace compare {

/// Compares the records that an engine writes with those that the model expects.
class Check {
 public:
  enum class Kind {
    /// Each expected record must arrive exactly once. `take` throws on any other record.
    every_record,
    /// The records are updates and deletes of rows. The final rows must equal the model's.
    last_of_each_key,
  };

  /// `expected` must outlive the check.
  Check(const Results& expected, Kind kind);

  void take(std::string_view key, std::optional<std::string_view> value);

  [[nodiscard]] bool complete() const { return mismatches_ == 0; }

  /// Throws unless `complete()` is true.
  void require_complete() const;

 private:
  /// The hashes of a key's expected value and of its latest value. 0 means that there is no row.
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
