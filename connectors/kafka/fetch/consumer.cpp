#include <millrace/connectors/kafka/fetch/consumer.hpp>

#include <map>

#include <fmt/format.h>

#include <millrace/connectors/kafka/fetch/partition_reader.hpp>
#include <millrace/core/error.hpp>
#include <millrace/engine/io/clock.hpp>

namespace millrace::detail::kafka {
namespace {

Properties default_properties(Properties queues) {
  queues.insert({
      {"check.crcs", "true"},
      // A full queue would otherwise stall its partition for a second.
      {"fetch.queue.backoff.ms", "10"},
      {FetchWait::setting, std::to_string(FetchWait::usual.count())},
      {"fetch.error.backoff.ms", "50"},
      // The next three limits apply to each partition.
      {"queued.max.messages.kbytes", "2048"},
      {"queued.min.messages", "10000"},
      {"max.partition.fetch.bytes", "524288"},
      {"fetch.max.bytes", "8388608"},
  });
  return queues;
}

Properties fixed_properties() {
  return {{"isolation.level", "read_committed"}, {"auto.offset.reset", "error"},
          {"enable.partition.eof", "true"},      {"enable.auto.commit", "false"},
          {"enable.auto.offset.store", "false"}, {"group.id", ""}};
}

}  // namespace

struct Consumer::Parts {
  class Topic final : public InputTopic {
   public:
    Topic(Parts& parts, std::string name, TopicDescription description)
        : parts_(parts), name_(std::move(name)), description_(std::move(description)) {}

    [[nodiscard]] Traits traits() const override {
      return {.partitions = description_.partitions, .id = description_.id};
    }

    [[nodiscard]] std::optional<Duration> retention() const override {
      try {
        const Duration limit(std::stoll(parts_.admin.config(name_).at("retention.ms")));
        return limit >= Duration::zero() ? std::optional(limit) : std::nullopt;
      } catch (const NoAnswer&) {
        throw;
      } catch (const std::exception&) {
        return std::nullopt;  // A client may read a topic without permission to describe its settings.
      }
    }

    std::unique_ptr<Reader> open(const ReadRequest& request) override {
      const std::int64_t start = request.offset ? *request.offset : take(firsts_, Admin::End::first, request.partition);
      std::optional<std::int64_t> end;
      if (parts_.until == Until::present_end) end = take(ends_, Admin::End::stable, request.partition);
      return std::make_unique<PartitionReader>(
          PartitionReader::Shared{parts_.client, parts_.ends, parts_.controller, parts_.fetch_wait, *parts_.wakeup},
          TopicPartition{name_, request.partition}, PartitionReader::Range{start, end, request.last_read});
    }

   private:
    struct Listed {
      Offsets offsets;
      Time listed_at;
    };

    // A topic's partitions are usually opened together, so one request lists the offsets of all of them. Each offset is
    // used only once, and only within a second of the answer.
    std::int64_t take(Listed& listed, Admin::End end, std::int32_t partition) {
      const SystemClock clock;
      if (!listed.offsets.contains({name_, partition}) || elapsed(listed.listed_at, clock.now(), Duration(1000))) {
        std::vector<TopicPartition> all(description_.partitions);
        for (std::int32_t number = 0; TopicPartition& each : all) each = {name_, number++};
        listed = {parts_.admin.offsets(all, end), clock.now()};
      }
      return listed.offsets.extract({name_, partition}).mapped();
    }

    Parts& parts_;
    std::string name_;
    TopicDescription description_;
    Listed firsts_;
    Listed ends_;
  };

  Parts(const KafkaSettings& settings, Admin& cluster, Until end, std::shared_ptr<Wakeup> shared_wakeup)
      : admin(cluster),
        until(end),
        wakeup(std::move(shared_wakeup)),
        client(RD_KAFKA_CONSUMER, settings, default_properties(settings.fetch_queues), fixed_properties()),
        ends(cluster, settings.monitor),
        controller(client, cluster) {
    client.report_warnings();
  }

  Admin& admin;
  Until until;
  std::shared_ptr<Wakeup> wakeup;
  Client client;
  EndWatcher ends;
  FetchController controller;
  FetchWait fetch_wait{client};
  std::map<std::string, Topic> topics;
};

Consumer::Consumer(const KafkaSettings& settings, Admin& admin, Until until, std::shared_ptr<Wakeup> wakeup)
    : parts_(std::make_unique<Parts>(settings, admin, until, std::move(wakeup))) {}

Consumer::~Consumer() = default;

InputTopic& Consumer::topic(const std::string& name) {
  if (const auto known = parts_->topics.find(name); known != parts_->topics.end()) return known->second;
  const std::optional<TopicDescription> description = parts_->admin.describe(name);
  if (!description) throw Error(fmt::format("topic '{}' does not exist; check its name and --brokers", name));
  return parts_->topics.try_emplace(name, *parts_, name, *description).first->second;
}

void Consumer::note_idle_thread() { parts_->fetch_wait.note_idle_thread(); }

void Consumer::wait(Duration longest) {
  note_idle_thread();
  parts_->wakeup->wait(longest);
}

}  // namespace millrace::detail::kafka
