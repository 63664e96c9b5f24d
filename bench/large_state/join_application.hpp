#pragma once

#include <functional>
#include <optional>

#include "../compare/kafka.hpp"
#include "../compare/process.hpp"
#include "../compare/setup.hpp"

namespace compare {

/// One worker that joins lines of text, and the results that are expected from it.
///
/// A left record is derived from its number. A right value is a digit from 1 to 7, and in a result 0 stands for no
/// match. A result has the left record's key, and both values with a space between them.
class JoinApplication {
 public:
  struct Shape {
    std::size_t lefts = 0;
    /// The length of a left value. The value consists of `shared_key`, the record's number and random letters.
    std::size_t value_bytes = 0;
    /// If true, all left records have the key `shared_key`. Otherwise their keys are random.
    bool one_key = false;
  };

  static constexpr std::string_view shared_key = "shop";

  /// Starts the worker. `name` names the consumer group, the topics and the directory.
  JoinApplication(const Setup& setup, const std::string& name, const std::vector<std::string>& flags, Shape shape);

  [[nodiscard]] std::string key_of_left(std::size_t number) const;
  [[nodiscard]] int partition_of_left(std::size_t number) const;

  void write_left(std::size_t number);
  /// Writes a right record whose time is a little after that of the last left record.
  void write_right(std::string_view key, int partition, int digit);
  /// Advances the event time of both sides by a day. The records that do so give no results.
  void close();

  void expect(std::size_t left, int digit);

  /// Waits for all expected results. Throws on a result that is wrong, duplicated or unexpected.
  void await_results();

  /// Stops the worker, and then reads its output to the end to catch any duplicate.
  void finish();

  [[nodiscard]] const Process& worker() const { return *worker_; }
  /// Returns the number of records written plus the number of results received so far.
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
  /// For each left record, one bit for each right digit with which a result is still expected.
  std::vector<std::uint8_t> awaited_;
  std::int64_t outstanding_ = 0;
  std::int64_t records_ = 0;
  /// By partition, the offset up to which the results have been read.
  std::vector<std::int64_t> read_;
};

}  // namespace compare
