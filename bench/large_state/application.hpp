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

/// An application under test: its topics, its workers, and the model against which all its results are checked.
class Application {
 public:
  /// `name` names the consumer group, the topics and the directory. `command` starts a worker once the yardstick's
  /// flags are appended to it.
  Application(const Setup& setup, const std::string& name, std::vector<std::string> command, int input_partitions,
              OrderModel::Shape shape);

  /// Starts a worker on the state directory with the number `disk`.
  Process& start(int disk = 0, const std::vector<std::string>& flags = {});
  /// Starts a worker that commits rarely, for work that is not timed.
  Process& start_for_bulk();
  void kill(const Process& worker);
  void stop(Process& worker);
  [[nodiscard]] std::filesystem::path state_directory(int disk = 0) const;

  void order(std::size_t customer);
  void close_windows();
  [[nodiscard]] int partition_of(std::size_t customer) const { return static_cast<int>(customer % written_.size()); }

  /// Checks the results that have arrived, after a short wait for the first. For each result beyond the last mark, it
  /// calls `seen` with the customer. Throws if a worker has ended.
  void read_results(const std::function<void(std::size_t)>& seen = {});

  /// Marks the current end of each partition of results, including results that are not committed yet.
  void mark_results();

  /// Calls `step` until it returns true. Throws if five minutes pass with no new result or committed offset.
  void await(const std::string& what, const std::function<bool()>& step);

  /// Returns how many orders lie beyond the group's committed offsets. The offsets may be up to 100 ms old.
  [[nodiscard]] std::int64_t lag();

  /// Waits until every order is counted in a result.
  void await_results();

  /// Waits for all results, stops the workers, and then reads the output to its end to catch any duplicate.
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
  /// These three are indexed by partition. They hold the number of orders written, the offset up to which results have
  /// been read, and the offset of the last mark.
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
