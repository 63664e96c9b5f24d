#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <millrace/connectors/memory/memory_backends.hpp>
#include <millrace/connectors/memory/memory_member.hpp>
#include <millrace/core/log.hpp>
#include <millrace/dsl/topology.hpp>
#include <millrace/engine/operators/async/async_settings.hpp>
#include <millrace/engine/runtime/worker.hpp>

namespace mr = millrace;
using namespace std::chrono_literals;

/// The record type that most tests use.
struct Sample {
  std::string key;
  mr::Time time;
  std::int64_t amount = 1;
};
BOOST_HANA_ADAPT_STRUCT(Sample, key, time, amount);

using Lines = std::vector<std::string>;
using Samples = mr::Stream<std::string, Sample>;
using SampleWindows = mr::Windowed<std::string, Sample>;

/// Reads topic `in`, with event time from the payload.
Samples samples(mr::Topology& topology, mr::Duration max_delay = 0ms, mr::Duration idle_timeout = mr::never);

/// Groups by the record's key, or sends every record through a repartition to the key `all`.
SampleWindows windows(const Samples& stream, const mr::Window& window, bool rekey = false);

/// Writes counts to `out` and late records to `late`.
void count_to_topics(const SampleWindows& windowed);

class ManualClock final : public mr::detail::Clock {
 public:
  [[nodiscard]] mr::Time now() const override { return time; }
  mr::Time time{std::chrono::sys_days(std::chrono::year(2026) / 4 / 10)};
};

/// A `Sample` as JSON.
std::string sample_json(const std::string& key, std::int64_t time, std::int64_t amount);

/// Returns the committed window results, sorted. A final result looks like `A[0,10)=2`, any other result like
/// `A[0,10)~2`, and a retraction like `A@0 gone`.
Lines results_in(const mr::detail::MemoryLog& log, const std::string& topic = "out");
/// Returns the committed late samples, sorted. Each is a key and a time, like `A@2`.
Lines late_in(const mr::detail::MemoryLog& log);

/// Does what the reset command does. All transactions must have ended. Returns the effects' fences that the ledger
/// holds afterwards.
mr::detail::EffectFences reset_application(const mr::detail::Plan& plan, mr::detail::MemoryLog& log);

/// Makes collections spill and blocks end at sizes that a small test reaches.
void spill_early(mr::detail::EngineSettings& settings, std::size_t most_inline = 1, std::size_t block_bytes = 64);

/// Runs the real worker with an in-memory log, in-memory disks and a manual clock.
class Harness {
 public:
  enum class Disk { kept, lost };

  /// Creates every topic that the topology needs, with this many partitions.
  explicit Harness(const mr::Topology& topology, std::int32_t partitions = 1);

  /// Appends a `Sample` to the topic `in`. Its Kafka timestamp is the clock's current time.
  void put(std::int32_t partition, const std::string& key, std::int64_t time, std::int64_t amount = 1);
  void put(const std::string& key, std::int64_t time) { put(0, key, time); }
  void put_raw(std::optional<std::string> key, std::optional<std::string> value, std::int32_t partition = 0);

  /// Returns the worker, and starts it first if none is running.
  mr::detail::Worker& worker();

  /// Steps and commits until nothing is left to do. The clock moves only as far as commits need.
  void settle();
  /// Advances the clock, and then calls `settle`.
  void wait(mr::Duration duration);
  /// Kills the worker. Its open transaction is aborted, and its disks lose what they had not flushed.
  void crash(Disk disk);
  /// Stops the worker. The next worker runs this topology.
  void upgrade(const mr::Topology& topology);
  /// Stops the worker. The next worker runs the same topology with this policy for bad records.
  void on_bad_record(mr::OnBadRecord policy);
  /// Does what the reset command does, on the in-memory topics.
  void reset();
  /// Resends the waiting dead letters, and returns how many there were.
  int resend();
  /// Runs a replay of the input to its end.
  void replay();

  [[nodiscard]] Lines results(const std::string& topic = "out") const { return results_in(log, topic); }
  [[nodiscard]] Lines late() const { return late_in(log); }
  /// Returns the committed values, partition by partition.
  [[nodiscard]] Lines values(const std::string& topic = "out") const;
  [[nodiscard]] const mr::detail::Plan& plan() const { return *plan_; }
  /// Returns everything that has been logged.
  [[nodiscard]] const std::string& logged() const { return logged_; }

  ManualClock clock;
  mr::detail::MemoryLog log{clock};
  mr::detail::MemoryBackends backends;
  /// Changes to these two take effect when the next worker starts.
  mr::detail::EngineSettings settings;
  std::vector<mr::detail::TaskListener*> listeners;

 private:
  void start(bool live);
  void stop();

  std::int32_t partitions_;
  std::string logged_;
  mr::detail::log::Redirect redirect_;
  mr::TextRules rules_{{.time_format = "epoch-millis"}};
  mr::Topology topology_;
  mr::detail::FailureOptions failures_;
  mr::detail::EffectFences fences_;

  std::optional<mr::detail::Plan> plan_;
  mr::detail::MemoryGroup group_;
  std::optional<mr::detail::MemoryMember> member_;
  std::optional<mr::detail::Environment> environment_;
  std::optional<mr::detail::Worker> worker_;
};

/// Formats a window result as `Harness::results` does.
std::string spell(const std::string& key, std::int64_t start, std::int64_t end, bool final, const std::string& value);
