#pragma once

#include <functional>
#include <optional>

#include "../compare/kafka.hpp"
#include "../compare/process.hpp"
#include "../compare/setup.hpp"

namespace compare {

/// One worker that joins lines of text, and the results that it owes.
///
/// A left record follows from its number. A right one is a digit from 1 to 7, and 0 stands for none. A result has the
/// left key, and both values with a space between.
class JoinApplication {
 public:
  struct Shape {
    std::size_t lefts = 0;
    /// A left value is `shared_key`, its number, and random letters up to this length.
    std::size_t value_bytes = 0;
    /// Whether the left records all have `shared_key`, or random keys.
    bool one_key = false;
  };

  static constexpr std::string_view shared_key = "shop";

  /// Starts the worker. The name is that of its group, topics and directory.
  JoinApplication(const Setup& setup, const std::string& name, const std::vector<std::string>& flags, Shape shape);

  [[nodiscard]] std::string key_of_left(std::size_t number) const;
  [[nodiscard]] int partition_of_left(std::size_t number) const;

  void write_left(std::size_t number);
  /// Its time is a little after that of the last left record.
  void write_right(std::string_view key, int partition, int digit);
  /// Moves the time of both sides a day on. The records that do so give no results.
  void close();

  void expect(std::size_t left, int digit);

  /// Waits for all that is expected. Throws at a result that is wrong, doubled or not expected.
  void await_results();

  /// Stops the worker and reads its output to the end, where a doubled result might be.
  void finish();

  [[nodiscard]] const Process& worker() const { return *worker_; }
  /// The records that were written and the results that came, so far.
  [[nodiscard]] std::int64_t records() const { return records_; }

 private:
  [[nodiscard]] std::string value_of_left(std::size_t number) const;
  void read_until(const std::function<bool()>& done);
  void take(std::string_view key, std::string_view value);

  const Setup& setup_;
  std::string name_;
  Shape shape_;
  Writer left_;
  Writer right_;
  Client results_;
  std::optional<Process> worker_;
  /// For each left record, a bit for each digit that it has yet to come out with.
  std::vector<std::uint8_t> awaited_;
  std::int64_t outstanding_ = 0;
  std::int64_t records_ = 0;
  /// By partition, the offset up to which the results have been read.
  std::vector<std::int64_t> read_;
};

}  // namespace compare
