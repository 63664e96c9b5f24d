// Kafka never compacts the segment that is being written, and starts a new one only when a record arrives. A key topic
// may get no record for months. So its segments are short, and `purge` writes a record once the last one is due to end.
#include <millrace/connectors/keyring/key_topic.hpp>

#include <algorithm>

#include <fmt/format.h>

#include <millrace/connectors/kafka/admin/topic_config.hpp>
#include <millrace/connectors/kafka/fetch/consumer.hpp>
#include <millrace/connectors/kafka/produce/producer.hpp>
#include <millrace/core/thread_progress.hpp>
#include <millrace/engine/io/transaction.hpp>

namespace millrace::detail::keyring {
namespace {

using namespace std::chrono_literals;
using std::chrono::steady_clock;

constexpr Duration key_read_timeout = 10s;
constexpr Duration config_check_interval = 10s;
constexpr Duration longest_segment_time = 1min;

KafkaSettings settings_for_keys(KafkaSettings settings) {
  // A caller waits for each new key, and a worker must get its thread back during an outage.
  settings.send_queue = {{"linger.ms", "0"}, {"message.timeout.ms", "10000"}, {"compression.type", "none"}};
  for (const char* name : {"linger.ms", "queue.buffering.max.ms"}) settings.properties.erase(name);
  settings.fetch_limits = {.total_bytes = std::size_t{4} << 20, .partition_bytes = std::size_t{1} << 20};
  return settings;
}

class KeyTopic final : public KeyLog {
 public:
  KeyTopic(const KafkaSettings& settings, const std::string& topic)
      : settings_(settings_for_keys(settings)),
        partition_(topic, 0),
        admin_(settings_),
        consumer_(settings_, admin_, kafka::Consumer::Until::stopped) {
    const std::optional<kafka::TopicDescription> found = admin_.describe(topic);
    if (!found) {
      throw Error(fmt::format(
          "key topic '{}' does not exist. Check --key-topic. Only if nothing has been sealed yet, create the topic by "
          "passing --create-topics to 'run' or to the producer",
          topic));
    }
    id_ = found->id;
    check_topic();
    reader_ = consumer_.topic(topic).open({});
  }

  [[nodiscard]] std::string name() const override { return fmt::format("key topic '{}'", partition_.first); }

  void read_new(const Visit& visit) override try {
    check_topic();
    const std::int64_t end = admin_.offset(partition_, kafka::Admin::End::high);
    // The topic may grow past this position again, so the failure is final.
    if (end < position_) truncated_to_ = end;
    if (truncated_to_) {
      throw SystemFault(
          fmt::format("{} was truncated to offset {} after it had been read further, so it has lost records. Restore "
                      "them, and repeat every recent 'forget'",
                      name(), *truncated_to_));
    }
    for (steady_clock::time_point moved_at = steady_clock::now(); position_ < end; thread_progress.beat()) {
      const Batch batch = read_batch();
      for (const RawRecord& record : batch.records) visit(record.key.value_or(""), record.value);
      if (std::exchange(position_, batch.position) != batch.position) {
        moved_at = steady_clock::now();
      } else if (steady_clock::now() - moved_at > key_read_timeout) {
        throw kafka::NoAnswer(fmt::format("no record has come after offset {}", position_));
      } else {
        consumer_.wait(50ms);
      }
    }
  } catch (const kafka::NoAnswer& silence) {
    throw TransactionLost(fmt::format("cannot read {}: {}", name(), silence.what()));
  }

  void append(std::string_view id, std::string_view stored) override try {
    if (!producer_) producer_.emplace(settings_, std::nullopt);
    producer_->write(producer_->target(partition_.first), {.key = id, .value = stored, .partition = 0});
    producer_->flush();
  } catch (const Error&) {
    producer_.reset();  // A producer that has failed once reports that failure for ever.
    throw;
  }

  [[nodiscard]] Duration purge_delay() const override { return segment_time_ + 250ms; }

  std::string purge(std::string_view filler_id, std::string_view filler) override {
    append(filler_id, filler);
    return fmt::format("Destroyed keys are due for compaction within {}, the max.compaction.lag.ms of {}.",
                       to_string(compaction_lag_), name());
  }

 private:
  // A reader that has failed may have missed records, so its failure is final.
  Batch read_batch() try {
    if (failure_) std::rethrow_exception(failure_);
    return reader_->read(1024);
  } catch (const Error& error) {
    failure_ = std::current_exception();
    throw SystemFault(fmt::format("cannot read {}: {}", name(), error.what()));
  }

  void check_topic() {
    const std::optional<kafka::TopicDescription> found = admin_.describe(partition_.first);
    if (!found || found->id != id_) {
      throw SystemFault(name() +
                        " has been deleted while it was in use. Values that were sealed with its keys cannot " +
                        "be opened until its records are restored");
    }
    if (found->partitions != 1)
      throw SystemFault(fmt::format("{} has {} partitions, and must have one", name(), found->partitions));
    if (config_checked_at_ && steady_clock::now() - *config_checked_at_ < config_check_interval) return;
    check_config(admin_.config(partition_.first));
    config_checked_at_ = steady_clock::now();
  }

  void check_config(Properties config) {
    if (const std::string& policy = config["cleanup.policy"]; policy != "compact") {
      throw SystemFault(
          fmt::format("{} has cleanup.policy={}, under which Kafka could delete keys that are in use, or keep "
                      "destroyed ones. Check that --key-topic names the topic with the keys, and only then set "
                      "cleanup.policy=compact on it",
                      name(), policy));
    }
    const std::optional<std::int64_t> lag = kafka::limit_in(config, "max.compaction.lag.ms");
    if (!lag) {
      throw SystemFault(name() + " has no max.compaction.lag.ms, so Kafka could keep destroyed keys for ever. Set " +
                        "max.compaction.lag.ms=600000 and segment.ms=5000 on it");
    }
    compaction_lag_ = Duration(*lag);
    segment_time_ = Duration(std::min(*lag, kafka::limit_in(config, "segment.ms").value_or(*lag)));
    if (segment_time_ > longest_segment_time) {
      throw SystemFault(
          fmt::format("the segments of {} last {}, and the limit is {}. Kafka does not compact the last segment, so "
                      "it could keep destroyed keys for ever. Set segment.ms=5000 on the topic",
                      name(), to_string(segment_time_), to_string(longest_segment_time)));
    }
  }

  KafkaSettings settings_;
  kafka::TopicPartition partition_;
  kafka::Admin admin_;
  kafka::Consumer consumer_;
  std::unique_ptr<Reader> reader_;
  /// It is made for the first write, so a process that only opens values needs no permission to write.
  std::optional<kafka::Producer> producer_;
  std::string id_;
  std::int64_t position_ = 0;
  std::optional<std::int64_t> truncated_to_;
  std::exception_ptr failure_;
  std::optional<steady_clock::time_point> config_checked_at_;
  Duration compaction_lag_{};
  /// A record starts a new segment if the last segment's first record is older than this.
  Duration segment_time_{};
};

}  // namespace

TopicSpec key_topic_spec(const std::string& name, Properties config) {
  config["cleanup.policy"] = "compact";
  config.emplace("max.compaction.lag.ms", "600000");
  // Segments end by the records' timestamps, and the broker's own clock keeps those in order.
  Properties tuning{{"segment.ms", "5000"},
                    {"message.timestamp.type", "LogAppendTime"},
                    {"min.compaction.lag.ms", "0"},
                    {"unclean.leader.election.enable", "false"}};
  return {.name = name, .config = std::move(config), .tuning = std::move(tuning)};
}

std::unique_ptr<KeyLog> open_key_topic(const KafkaSettings& settings, const std::string& name) {
  return std::make_unique<KeyTopic>(settings, name);
}

}  // namespace millrace::detail::keyring
