#include <millrace/connectors/kafka/fetch/consumer.hpp>

#include <map>
#include <mutex>

#include <fmt/format.h>

#include <millrace/connectors/kafka/client/config.hpp>
#include <millrace/connectors/kafka/fetch/batch/batch_fetcher.hpp>
#include <millrace/connectors/kafka/fetch/librdkafka/librdkafka_fetcher.hpp>
#include <millrace/connectors/kafka/network/connection_settings.hpp>
#include <millrace/core/error.hpp>
#include <millrace/core/log.hpp>
#include <millrace/engine/io/clock.hpp>

namespace millrace::detail::kafka {
namespace {

std::unique_ptr<Fetcher> make_fetcher(const KafkaSettings& settings, Admin& admin, EndWatcher& ends,
                                      const Wakeup& wakeup) {
  if (settings.fetcher == FetcherKind::librdkafka)
    return std::make_unique<LibrdkafkaFetcher>(settings, admin, ends, wakeup);
  std::ignore = Config(settings, {}, LibrdkafkaFetcher::fixed_properties());  // It refuses a change to those.
  const std::optional<std::string> unsupported = unsupported_setting(settings);
  if (!unsupported) return make_batch_fetcher(settings, ends, wakeup);
  static std::once_flag logged;  // A process has many consumers, all with the same settings.
  std::call_once(logged, [&] {
    log::info(fmt::format(
        "records are fetched through librdkafka, which takes more CPU, because the batch fetcher does not support {}",
        *unsupported));
  });
  return std::make_unique<LibrdkafkaFetcher>(settings, admin, ends, wakeup);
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
      const bool follows_last_read = request.last_read && request.last_read->offset < start;
      return parts_.fetcher->open({.partition = {name_, request.partition},
                                   .topic_id = description_.has_own_id ? description_.id : "",
                                   .start = start,
                                   .end = end,
                                   .last_read = follows_last_read ? request.last_read : std::nullopt});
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
        ends(cluster, settings.monitor),
        fetcher(make_fetcher(settings, cluster, ends, *wakeup)) {}

  Admin& admin;
  Until until;
  std::shared_ptr<Wakeup> wakeup;
  EndWatcher ends;
  std::unique_ptr<Fetcher> fetcher;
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

void Consumer::note_idle_thread() { parts_->fetcher->note_idle_thread(); }

void Consumer::wait(Duration longest) {
  note_idle_thread();
  parts_->wakeup->wait(longest);
}

}  // namespace millrace::detail::kafka
