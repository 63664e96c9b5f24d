#include <millrace/connectors/memory/memory_log.hpp>

#include <algorithm>
#include <ranges>

#include <fmt/format.h>

#include <millrace/engine/io/partitioner.hpp>

namespace millrace::detail {
namespace {

RawRecord view_of(const MemoryLog::Stored& record, std::vector<Header>& headers) {
  for (const auto& [name, value] : record.headers) headers.push_back({name, value});
  RawRecord raw(record.offset);
  raw.key = record.key;
  raw.value = record.value;
  raw.timestamp = record.timestamp;
  raw.headers = Headers(headers);
  return raw;
}

}  // namespace

class MemoryLog::PartitionReader final : public Reader {
 public:
  PartitionReader(const MemoryLog& log, std::string topic, const Partition& partition, const ReadRequest& request)
      : log_(log),
        topic_(std::move(topic)),
        partition_(partition),
        number_(request.partition),
        position_(request.offset.value_or(partition.first)) {}

  Batch read(std::size_t most) override {
    records_.clear();
    headers_.clear();
    copies_.clear();
    if (most > 0 && log_.fetch_limit) most = std::min(most, log_.fetch_limit(topic_, number_));
    if (most == 0) return {{}, position_, Batch::State::behind};

    if (position_ < partition_.first) throw OffsetsLost(to_string(Origin{topic_, number_, position_}) + " is purged");

    const std::int64_t end = partition_.stable_end();
    auto next =
        std::ranges::lower_bound(partition_.slots, position_, {}, [](const Slot& slot) { return slot.record.offset; });
    for (; next != partition_.slots.end() && next->record.offset < end; ++next) {
      if (!next->is(Transaction::State::committed)) continue;
      if (records_.size() == most) return {records_, position_ = records_.back().offset + 1, Batch::State::behind};
      if (next->record.watermark)
        return {records_, position_ = next->record.offset + 1, Batch::State::behind, *next->record.watermark};
      // The record is copied, because the log may be compacted or purged while the batch is in use.
      records_.push_back(view_of(copies_.emplace_back(next->record), headers_.emplace_back()));
    }
    position_ = std::max(position_, end);
    return {records_, position_, log_.bounded ? Batch::State::ended : Batch::State::caught_up};
  }

  std::optional<EndProbe> probe_end() override { return EndProbe{log_.clock_.now(), partition_.end}; }

  [[nodiscard]] std::string locate(const RawRecord& record) const override {
    return to_string(Origin{topic_, number_, record.offset});
  }

 private:
  const MemoryLog& log_;
  std::string topic_;
  const Partition& partition_;
  std::int32_t number_;
  std::int64_t position_;
  std::vector<RawRecord> records_;
  std::deque<Stored> copies_;
  std::deque<std::vector<Header>> headers_;
};

struct MemoryLog::Topic {
  struct In final : InputTopic {
    explicit In(Topic& owner) : topic(owner) {}
    [[nodiscard]] Traits traits() const override {
      return {.partitions = topic.size(), .id = topic.log.has_topic_ids ? std::to_string(topic.id) : ""};
    }
    [[nodiscard]] std::optional<Duration> retention() const override { return topic.log.retention; }
    std::unique_ptr<Reader> open(const ReadRequest& request) override {
      return std::make_unique<PartitionReader>(topic.log, topic.name, topic.partitions.at(request.partition), request);
    }
    Topic& topic;
  };

  struct Out final : OutputTopic {
    explicit Out(Topic& owner) : topic(owner) {}
    [[nodiscard]] Traits traits() const override {
      return {.partitions = topic.size(), .largest_record = topic.log.largest_record};
    }
    void write(const OutRecord& record) override {
      topic.log.append(topic.name, topic.log.prepare(topic.name, record));
    }
    Topic& topic;
  };

  Topic(MemoryLog& owner, std::string topic_name, int number) : log(owner), name(std::move(topic_name)), id(number) {}
  [[nodiscard]] std::int32_t size() const { return static_cast<std::int32_t>(partitions.size()); }

  MemoryLog& log;
  std::string name;
  int id;
  std::deque<Partition> partitions;
  In in{*this};
  Out out{*this};
};

MemoryLog::MemoryLog(const Clock& clock) : clock_(clock) {}
MemoryLog::~MemoryLog() = default;

MemoryLog::Topic& MemoryLog::find(const std::string& name) const {
  const auto found = topics_.find(name);
  if (found == topics_.end()) throw Error(fmt::format("topic '{}' does not exist", name));
  return *found->second;
}

void MemoryLog::create(const std::string& topic, std::int32_t partitions) {
  topics_[topic] = std::make_unique<Topic>(*this, topic, ++topics_created_);
  add_partitions(topic, partitions);
}

std::vector<std::string> MemoryLog::topics() const {
  const auto names = std::views::keys(topics_);
  return {names.begin(), names.end()};
}

void MemoryLog::add_partitions(const std::string& topic, std::int32_t partitions) {
  find(topic).partitions.resize(find(topic).size() + partitions);
}

MemoryLog::Partition& MemoryLog::find(const TopicPartition& partition) const {
  return find(partition.first).partitions.at(partition.second);
}

void MemoryLog::append(const std::string& topic, Stored record, const std::shared_ptr<Transaction>& transaction) {
  const TopicPartition place{topic, record.partition};
  Partition& partition = find(place);
  record.offset = partition.end++;
  partition.slots.push_back({std::move(record), transaction});
  if (!transaction) return;
  partition.open.emplace(transaction.get(), partition.end - 1);
  transaction->written.try_emplace(place, partition.end - 1).first->second.end = partition.end;
}

void MemoryLog::provision(const Plan& plan, std::int32_t partitions) {
  const auto need = [&](const std::string& topic, std::int32_t count) {
    if (!has(topic)) create(topic, count);
  };
  for (const Subtopology& subtopology : plan.subtopologies()) {
    std::int32_t tasks = 0;
    for (const PlannedInput& input : subtopology.inputs) {
      const auto* repartition = std::get_if<RepartitionNode>(&plan.graph().nodes[input.node].role);
      const std::int32_t chosen = repartition != nullptr ? repartition->partitions : 0;
      need(input.topic, chosen != 0 ? chosen : tasks != 0 && repartition != nullptr ? tasks : partitions);
      if (tasks == 0) tasks = find(input.topic).size();
    }
    need(subtopology.changelog, tasks);
    if (!subtopology.resent.empty()) need(subtopology.resent, tasks);
  }
  for (const std::string& topic : plan.dead_letter_topics()) need(topic, 1);
  for (const std::string& topic : plan.retry_topics()) need(topic, 1);
  for (const std::string& topic : plan.sink_topics()) need(topic, partitions);
}

std::vector<MemoryLog::Stored> MemoryLog::records(const std::string& topic) const {
  std::vector<Stored> all;
  for (const Partition& partition : find(topic).partitions) {
    for (const Slot& slot : partition.slots) {
      if (slot.is(Transaction::State::committed) && !slot.record.watermark) all.push_back(slot.record);
    }
  }
  return all;
}

ReadWhole MemoryLog::whole() const {
  return [this](const std::string& topic, const auto& visit) {
    for (const Stored& record : has(topic) ? records(topic) : std::vector<Stored>()) {
      std::vector<Header> headers;
      visit(record.partition, view_of(record, headers));
    }
  };
}

InputTopic& MemoryLog::input(const std::string& name) { return find(name).in; }
OutputTopic& MemoryLog::output(const std::string& name) {
  if (partitions_on_demand > 0 && !has(name)) create(name, partitions_on_demand);
  return find(name).out;
}

MemoryLog::Stored MemoryLog::prepare(const std::string& topic, const OutRecord& record) const {
  Stored stored{std::optional<std::string>(record.key), std::optional<std::string>(record.value), record.time};
  for (const Header& header : record.headers) stored.headers.emplace_back(header.name, header.value);
  stored.partition = record.partition.value_or(partition_for(record.key.value_or(""), find(topic).size()));
  return stored;
}

std::shared_ptr<MemoryLog::Transaction> MemoryLog::begin(const std::string& id) {
  std::shared_ptr<Transaction>& latest = transactions_[id];
  if (latest) end(*latest, false);
  return latest = std::make_shared<Transaction>();
}

void MemoryLog::end(Transaction& transaction, bool commit) {
  if (transaction.state != Transaction::State::open) return;
  transaction.state = commit ? Transaction::State::committed : Transaction::State::aborted;
  for (const auto& [place, range] : transaction.written) {
    Partition& partition = find(place);
    partition.end += static_cast<std::int64_t>(partition.open.erase(&transaction));  // For the marker.
  }
  if (!commit) return;
  for (const InputOffset& input : transaction.offsets) {
    group_offsets_[{input.topic, input.partition}] = input.offset;
    offset_metadata_[{input.topic, input.partition}] = input.metadata;
    if (input.purge) delete_before({input.topic, input.partition}, input.offset);
  }
}

std::vector<InputOffset> MemoryLog::group_offsets_with_metadata() const {
  std::vector<InputOffset> offsets;
  for (const auto& [place, metadata] : offset_metadata_) {
    if (group_offsets_.contains(place))
      offsets.push_back({place.first, place.second, group_offsets_.at(place), false, metadata});
  }
  return offsets;
}

bool MemoryLog::offset_pending(const TopicPartition& partition) const {
  return std::ranges::any_of(transactions_, [&](const auto& each) {
    return each.second->state == Transaction::State::open &&
           std::ranges::any_of(each.second->offsets, [&](const InputOffset& input) {
             return input.topic == partition.first && input.partition == partition.second;
           });
  });
}

std::int64_t MemoryLog::Partition::stable_end() const {
  std::int64_t stable = end;
  for (const auto& [transaction, start] : open) stable = std::min(stable, start);
  return stable;
}

void MemoryLog::delete_before(const TopicPartition& place, std::int64_t offset) {
  Partition& partition = find(place);
  partition.first = std::max(partition.first, offset);
  std::erase_if(partition.slots, [&](const Slot& slot) { return slot.record.offset < offset; });
}

void MemoryLog::lose_from(const TopicPartition& place, std::int64_t offset) {
  Partition& partition = find(place);
  partition.end = offset;
  std::erase_if(partition.slots, [&](const Slot& slot) { return slot.record.offset >= offset; });
}

std::int64_t MemoryLog::first_offset(const TopicPartition& partition) const { return find(partition).first; }
std::int64_t MemoryLog::stable_end(const TopicPartition& partition) const { return find(partition).stable_end(); }
std::int64_t MemoryLog::high_end(const TopicPartition& partition) const { return find(partition).end; }

void MemoryLog::compact(const std::string& topic) {
  for (Partition& partition : find(topic).partitions) {
    const std::int64_t stable = partition.stable_end();
    std::map<std::optional<std::string>, std::int64_t> last;
    for (const Slot& slot : partition.slots) {
      if (slot.record.offset < stable && slot.is(Transaction::State::committed))
        last[slot.record.key] = slot.record.offset;
    }
    std::erase_if(partition.slots, [&](Slot& slot) {
      const Stored& record = slot.record;
      if (record.offset >= stable) return false;
      if (!slot.is(Transaction::State::committed) || last[record.key] != record.offset) return true;
      if (record.value) return false;
      // A tombstone's life is counted from the first compaction that finds it.
      if (!slot.first_cleaned) slot.first_cleaned = clock_.now();
      return clock_.now() - *slot.first_cleaned > tombstone_life;
    });
  }
}

}  // namespace millrace::detail
