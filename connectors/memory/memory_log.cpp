#include <millrace/connectors/memory/memory_log.hpp>

#include <algorithm>

#include <fmt/format.h>

#include <millrace/engine/partitioner.hpp>

namespace millrace::detail {

class MemoryLog::PartitionReader final : public Reader {
 public:
  PartitionReader(const MemoryLog& log, std::string topic, const Partition& partition, const ReadRequest& request)
      : log_(log),
        topic_(std::move(topic)),
        partition_(partition),
        number_(request.partition),
        position_(request.offset.value_or(0)) {}

  Batch read(std::size_t most) override {
    records_.clear();
    headers_.clear();
    if (most > 0 && log_.fetch_limit) most = std::min(most, log_.fetch_limit(topic_, number_));
    if (most == 0) return {{}, position_, Batch::State::behind};

    auto next = std::ranges::lower_bound(partition_.committed, position_, {}, &Stored::offset);
    for (; next != partition_.committed.end() && records_.size() < most; ++next) {
      std::vector<Header>& headers = headers_.emplace_back();
      for (const auto& [name, value] : next->headers) headers.push_back({name, value});
      records_.push_back({next->key, next->value, next->offset, next->timestamp, Headers(headers)});
    }
    if (next != partition_.committed.end())
      return {records_, position_ = records_.back().offset + 1, Batch::State::behind};
    position_ = partition_.stable_end();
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
  std::deque<std::vector<Header>> headers_;
};

struct MemoryLog::Topic {
  struct In final : InputTopic {
    explicit In(Topic& owner) : topic(owner) {}
    [[nodiscard]] Traits traits() const override {
      return {.partitions = topic.size(), .id = std::to_string(topic.id)};
    }
    std::unique_ptr<Reader> open(const ReadRequest& request) override {
      return std::make_unique<PartitionReader>(topic.log, topic.name, topic.partitions.at(request.partition), request);
    }
    Topic& topic;
  };

  struct Out final : OutputTopic {
    explicit Out(Topic& owner) : topic(owner) {}
    [[nodiscard]] Traits traits() const override { return {.partitions = topic.size()}; }
    void write(const OutRecord& record) override {
      if (topic.log.on_moment) topic.log.on_moment(Moment::write);
      Stored stored{std::optional<std::string>(record.key), std::optional<std::string>(record.value), record.time};
      for (const Header& header : record.headers) stored.headers.emplace_back(header.name, header.value);
      stored.partition = record.partition.value_or(partition_for(record.key.value_or(""), topic.size()));
      if (topic.log.bounded) return topic.log.append(topic.name, std::move(stored));
      Partition& partition = topic.partitions.at(stored.partition);
      stored.offset = partition.end++;
      partition.open.push_back(std::move(stored));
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

void MemoryLog::add_partitions(const std::string& topic, std::int32_t partitions) {
  find(topic).partitions.resize(find(topic).size() + partitions);
}

void MemoryLog::append(const std::string& topic, Stored record) {
  Partition& partition = find(topic).partitions.at(record.partition);
  record.offset = partition.end++;
  partition.committed.push_back(std::move(record));
}

std::vector<MemoryLog::Stored> MemoryLog::records(const std::string& topic) const {
  std::vector<Stored> all;
  for (const Partition& partition : find(topic).partitions) {
    all.insert(all.end(), partition.committed.begin(), partition.committed.end());
  }
  return all;
}

InputTopic& MemoryLog::input(const std::string& name) { return find(name).in; }
OutputTopic& MemoryLog::output(const std::string& name) { return find(name).out; }

void MemoryLog::commit(std::span<const InputOffset> offsets) {
  if (on_moment) on_moment(Moment::before_commit);
  end_transaction(true);
  for (const InputOffset& input : offsets) {
    group_offsets_[{input.topic, input.partition}] = input.offset;
    std::deque<Stored>& committed = find(input.topic).partitions.at(input.partition).committed;
    while (input.purge && !committed.empty() && committed.front().offset < input.offset) committed.pop_front();
  }
  if (on_moment) on_moment(Moment::after_commit);
}

void MemoryLog::end_transaction(bool keep) {
  for (const auto& [name, topic] : topics_) {
    for (Partition& partition : topic->partitions) {
      if (partition.open.empty()) continue;
      if (keep) std::ranges::move(partition.open, std::back_inserter(partition.committed));
      partition.open.clear();
      ++partition.end;  // The marker.
    }
  }
}

std::int64_t MemoryLog::written_through(const std::string& topic, std::int32_t partition) {
  return find(topic).partitions.at(partition).committed.back().offset + 1;
}

std::optional<std::int64_t> MemoryLog::group_offset(const std::string& topic, std::int32_t partition) {
  const auto found = group_offsets_.find({topic, partition});
  return found == group_offsets_.end() ? std::nullopt : std::optional(found->second);
}

ChangelogExtent MemoryLog::changelog(const std::string& topic, std::int32_t partition) {
  return {std::to_string(find(topic).id), 0, find(topic).partitions.at(partition).end, std::chrono::days(1)};
}

}  // namespace millrace::detail
