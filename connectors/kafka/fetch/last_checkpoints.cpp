#include <millrace/connectors/kafka/fetch/last_checkpoints.hpp>

#include <algorithm>
#include <list>

#include <fmt/format.h>

#include <millrace/connectors/kafka/fetch/topic_reader.hpp>
#include <millrace/engine/recovery/changelog_record.hpp>

namespace millrace::detail::kafka {
namespace {

constexpr Duration tail_timeout{30'000};

// Reads longer and longer tails of one partition until it finds a checkpoint, because a partition may end in any number
// of transaction markers and aborted records.
class Tail {
 public:
  Tail(InputTopic& topic, TopicPartition partition, std::int64_t first, std::int64_t end)
      : topic_(topic), partition_(std::move(partition)), first_(first), end_(end), start_(end) {
    widen();
  }

  [[nodiscard]] bool done() const { return reader_ == nullptr; }

  // Returns whether it made any progress.
  bool read(Checkpoints& found) {
    const Batch batch = reader_->read(1024);
    for (const RawRecord& record : batch.records) {
      if (record.offset >= end_) break;
      any_record_ = true;
      if (!is_changelog_record(record)) refuse();
      if (std::optional<Checkpoint> checkpoint = checkpoint_in(record)) found[partition_] = std::move(*checkpoint);
    }
    if (batch.position < end_) return !batch.records.empty();
    reader_.reset();
    if (found.contains(partition_)) return true;
    if (start_ == first_ && any_record_) refuse();
    widen();
    return true;
  }

 private:
  void widen() {
    if (start_ == first_) return;
    start_ = std::max(first_, end_ - 16 * std::max<std::int64_t>(1, end_ - start_));
    reader_ = topic_.open({.partition = partition_.second, .offset = start_});
  }

  [[noreturn]] void refuse() const {
    throw Error(
        fmt::format("topic '{}' partition {} holds what another engine, or a newer millrace, has written. Choose "
                    "another --app-id, or run the newer release",
                    partition_.first, partition_.second));
  }

  InputTopic& topic_;
  TopicPartition partition_;
  std::int64_t first_;
  std::int64_t end_;
  std::int64_t start_;
  bool any_record_ = false;
  std::unique_ptr<Reader> reader_;
};

}  // namespace

Checkpoints last_checkpoints(const KafkaSettings& settings, Admin& admin,
                             const std::vector<TopicPartition>& changelogs) {
  const Offsets firsts = admin.offsets(changelogs, Admin::End::first);
  const Offsets ends = admin.offsets(changelogs, Admin::End::stable);
  Consumer consumer(with_short_fetches(settings), admin, Consumer::Until::stopped);
  std::list<Tail> tails;
  for (const TopicPartition& each : changelogs) {
    tails.emplace_back(consumer.topic(each.first), each, firsts.at(each), ends.at(each));
  }
  Checkpoints found;
  const SystemClock clock;
  for (Time last_move = clock.now(); tails.remove_if(std::mem_fn(&Tail::done)), !tails.empty();) {
    if (std::ranges::count_if(tails, [&](Tail& tail) { return tail.read(found); }) > 0) {
      last_move = clock.now();
    } else if (elapsed(last_move, clock.now(), tail_timeout)) {
      throw NoAnswer(fmt::format("cannot read the changelogs at {}: no answer came", settings.brokers));
    } else {
      consumer.wait(Duration(50));
    }
  }
  return found;
}

}  // namespace millrace::detail::kafka
