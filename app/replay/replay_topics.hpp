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

/// Gives a replay each topic from where it is: an input from its file or else from Kafka, an output as a file or a
/// backfill, and a repartition in memory. It writes to no Kafka topic that `--output` does not name.
class ReplayTopics final : public Topics {
 public:
  /// Throws `SetupError` unless the files and brokers match the plan's topics, and `Error` if retention has removed
  /// input that is needed.
  ReplayTopics(const Plan& plan, const Settings& settings, const TextRules& rules);

  InputTopic& input(const std::string& name) override;
  OutputTopic& output(const std::string& name) override;

  [[nodiscard]] bool reads_from_kafka(const std::string& topic) const { return sources_.contains(topic); }
  [[nodiscard]] bool has_backfills() const { return !backfills_.empty(); }
  /// Whether the replay writes a Kafka topic or a read model, whose readers take its results as final.
  [[nodiscard]] bool publishes() const { return has_backfills() || fills_; }
  /// The topic on Kafka that takes this one's records, or null.
  [[nodiscard]] const std::string* backfilled_as(const std::string& topic) const {
    return backfills_.contains(topic) ? &backfills_.at(topic).topic() : nullptr;
  }

  /// Waits a little for Kafka, or for the waker's call.
  void wait();
  [[nodiscard]] std::function<void()> waker() const {
    return [wakeup = wakeup_] { wakeup->ring(); };
  }

  /// Lets readers of pipes and topics see what has been written so far.
  void flush();

  /// Call it once, after the last write. The files get their names only once Kafka has taken everything.
  void finish();

  /// Says in the log what a replay that stops short leaves behind on Kafka.
  void report_unfinished() const;

 private:
  /// Takes a benchmark's results, once they are encoded as for Kafka.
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
  std::optional<kafka::Admin> admin_;
  std::optional<kafka::Consumer> consumer_;
  std::map<std::string, ReplaySource> sources_;
  std::map<std::string, Backfill> backfills_;
  std::map<std::string, LocalTopic> repartitions_;
  std::optional<NullOutput> null_output_;
};

}  // namespace millrace::detail
