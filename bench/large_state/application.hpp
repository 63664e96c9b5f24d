#pragma once

#include <functional>
#include <list>
#include <optional>

#include "../compare/kafka.hpp"
#include "../compare/process.hpp"
#include "../compare/setup.hpp"
#include "order_model.hpp"

namespace compare {

using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;

/// One application under test: its topics, its workers, and the ledger that all its results are held to.
class Application {
 public:
  /// The name is that of its group, topics and directory. `command` starts a worker, given the flags of the yardstick.
  Application(const Setup& setup, const std::string& name, std::vector<std::string> command, int input_partitions,
              OrderModel::Shape shape);

  /// Starts a worker on the state directory of that number.
  Process& start(int disk = 0, const std::vector<std::string>& flags = {});
  /// The same with few commits, for work that is not timed.
  Process& start_for_bulk();
  void kill(const Process& worker);
  void stop(Process& worker);
  [[nodiscard]] std::filesystem::path state_directory(int disk = 0) const;

  void order(std::size_t customer);
  void close_windows();
  [[nodiscard]] int partition_of(std::size_t customer) const { return static_cast<int>(customer % written_.size()); }

  /// Checks the results that have come, waiting a moment for the first, and calls `seen` with the customer of each
  /// that lies beyond the last mark. Throws if a worker has ended.
  void read_results(const std::function<void(std::size_t)>& seen = {});

  /// Marks the end of all results that have been written, whether or not they are committed.
  void mark_results();

  /// Calls `step` until it returns true. Throws if five minutes pass with no new result or committed offset.
  void await(const std::string& what, const std::function<bool()>& step);

  /// How many orders lie beyond the group's committed offsets, as of a moment ago.
  [[nodiscard]] std::int64_t lag();

  /// Waits until every order is counted in a result.
  void await_results();

  /// The same; then stops the workers and reads their output to its end, where a doubled result might be.
  void finish();

  [[nodiscard]] const OrderModel& model() const { return model_; }

 private:
  Process& launch(int disk, std::chrono::milliseconds commit_interval, const std::vector<std::string>& flags);
  void write(const OrderModel::Order& order, int partition);

  const Setup& setup_;
  std::string name_;
  std::string source_;
  std::string sink_;
  std::vector<std::string> command_;
  OrderModel model_;
  std::optional<Writer> writer_;
  Client results_;
  Client group_;
  /// By partition: how many orders there are, and the offsets up to which results have been read and marked.
  std::vector<std::int64_t> written_;
  std::vector<std::int64_t> read_;
  std::vector<std::int64_t> marks_;
  std::int64_t committed_ = 0;
  Clock::time_point committed_as_of_;
  Clock::time_point last_progress_;
  std::list<Process> workers_;
  int starts_ = 0;
};

}  // namespace compare
