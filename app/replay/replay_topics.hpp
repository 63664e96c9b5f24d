#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include <millrace/app/cli/settings.hpp>
#include <millrace/app/replay/backfill.hpp>
#include <millrace/app/replay/replay_source.hpp>
#include <millrace/connectors/files/file_topics.hpp>
#include <millrace/connectors/memory/local_topic.hpp>

namespace millrace::detail {

/// A replay can mix files and Kafka, and the engine should not have to know which is which. This class maps each
/// topic's name to its place. An input is read from its `--input` files, or else from Kafka. An output is written to a
/// file or to a `Backfill`. A repartition topic is kept in memory.
///
/// No Kafka topic is written unless `--output` names it.
class ReplayTopics final : public Topics {
 public:
  using Captured = std::map<std::string, OutputTopic*>;

  /// Throws `SetupError` unless the files and brokers match the plan's topics, and `Error` if retention has removed
  /// input that is needed. If `captured` is given, its topics take their records, and all other output is dropped.
  ReplayTopics(const Plan& plan, const Settings& settings, const TextRules& rules, const Captured* captured = nullptr);

  InputTopic& input(const std::string& name) override;
  OutputTopic& output(const std::string& name) override;

  [[nodiscard]] bool reads_from_kafka(const std::string& topic) const { return sources_.contains(topic); }
  [[nodiscard]] bool captures(const std::string& topic) const {
    return captured_ != nullptr && captured_->contains(topic);
  }
  [[nodiscard]] bool has_backfills() const { return !backfills_.empty(); }
  /// Whether the replay writes a Kafka topic or a read model, whose readers take its results as final.
  [[nodiscard]] bool publishes() const { return has_backfills() || fills_; }
  /// Returns the Kafka topic to which `--output` sends the records of `topic`, or null if there is none.
  [[nodiscard]] const std::string* backfilled_as(const std::string& topic) const {
    return backfills_.contains(topic) ? &backfills_.at(topic).topic() : nullptr;
  }

  /// Waits up to 50 ms, until Kafka has records or the function from `waker` is called.
  void wait();
  [[nodiscard]] std::function<void()> waker() const {
    return [wakeup = wakeup_] { wakeup->notify(); };
  }

  /// Lets readers of pipes and topics see what has been written so far.
  void flush();

  /// Call this once, after the last write. Output files get their final names only after Kafka has acknowledged
  /// everything.
  void finish();

  /// Logs how many records an unfinished replay leaves behind on Kafka.
  void report_unfinished() const;

 private:
  /// Drops results. They are still encoded as for Kafka, so that `bench` measures the encoding.
  struct NullOutput final : OutputTopic {
    [[nodiscard]] Traits traits() const override { return {}; }
    void write(const OutRecord& /*record*/) override {}
  };

  void connect(const Plan& plan, const Settings& settings, const std::map<std::string, std::string>& backfills);
  void check_retention(const Plan& plan, const PlannedInput& input, const Settings& settings) const;

  std::shared_ptr<kafka::Wakeup> wakeup_ = std::make_shared<kafka::Wakeup>();
  FileTopics files_;
  std::vector<std::string> from_files_;
  bool fills_;
  const Captured* captured_;
  std::optional<kafka::Admin> admin_;
  std::optional<kafka::Consumer> consumer_;
  std::map<std::string, ReplaySource> sources_;
  std::map<std::string, Backfill> backfills_;
  std::map<std::string, LocalTopic> repartitions_;
  std::optional<NullOutput> null_output_;
};

}  // namespace millrace::detail
