// Kafka has no conditional write, so a correction could replace a record that a worker has just written. To prevent
// that, corrections are written in a transaction, one partition at a time. Before the commit, the partition is read up
// to their first offset. The transaction is aborted if one of their keys has been written since the listing, or if
// another record lies among them, which cannot be read yet.
#include <millrace/app/correction/topic_rows.hpp>

#include <algorithm>
#include <map>

#include <millrace/connectors/kafka/admin/provision.hpp>
#include <millrace/engine/io/partitioner.hpp>

namespace millrace::detail {
namespace {

constexpr std::string_view application_header = "millrace-application";

const OutputRow& place_of(const RowCorrection& correction) {
  return correction.held ? *correction.held : *correction.wanted;
}

}  // namespace

TopicRows::TopicRows(ClusterAccess& cluster, std::string topic, std::set<std::int64_t> producers)
    : cluster_(cluster),
      topic_(std::move(topic)),
      producers_(std::move(producers)),
      partitions_(kafka::require_user_topic(cluster.admin, topic_, {}).partitions) {}

OutputRow TopicRows::row_of(const OutRecord& record, std::int32_t partitions) {
  OutputRow row{.id = std::string(*record.key),
                .content = std::string(*record.value),
                .time = record.time.value_or(time_before_all),
                .partition = record.partition.value_or(partition_for(*record.key, partitions))};
  for (const Header& header : record.headers) {
    wire::append_bytes(header.name, row.encoded);
    row.encoded.push_back(header.value ? 1 : 0);
    if (header.value) wire::append_bytes(*header.value, row.encoded);
  }
  return row;
}

std::string TopicRows::obstacle() {
  return cluster_.admin.config(topic_)["message.timestamp.type"] == "LogAppendTime"
             ? "its records have lost their event times, because message.timestamp.type is LogAppendTime"
             : "";
}

void TopicRows::list(RowTable& held) {
  read_until_.clear();
  rewritten_.clear();
  for (std::int32_t number = 0; number < partitions_; ++number) {
    const kafka::TopicPartition partition{topic_, number};
    const auto take = [&](const RawRecord& record) {
      cluster_.check_stop();
      if (!record.key) return;
      const std::string id(*record.key);
      // Nothing orders the records of two partitions, so a key that has a row in both is left alone.
      const std::optional<OutputRow> earlier = number > 0 ? held.find(id) : std::nullopt;
      const bool is_elsewhere = earlier && earlier->partition != number;
      if (is_elsewhere && record.value) {
        OutputRow ambiguous = *earlier;
        ambiguous.writer = OutputRow::Writer::another;
        held.put(ambiguous);
      }
      if (is_elsewhere) return;
      if (!record.value) return held.erase(id);
      const std::optional<std::string_view> named = record.headers.last(application_header);
      OutputRow::Writer writer = named ? OutputRow::Writer::another : OutputRow::Writer::unknown;
      if (producers_.contains(record.producer_id) || named == cluster_.plan.app_id())
        writer = OutputRow::Writer::this_application;
      held.put(
          {id, std::string(*record.value), record.timestamp.value_or(time_before_all), writer, number, record.offset});
    };
    read_until_.push_back(cluster_.admin.offset(partition, kafka::Admin::End::high));
    cluster_.reader.read(partition, cluster_.admin.offset(partition, kafka::Admin::End::first), read_until_.back(),
                         take);
  }
}

void TopicRows::correct(std::span<const RowCorrection> corrections) {
  std::map<std::int32_t, std::vector<const RowCorrection*>> by_partition;
  for (const RowCorrection& correction : corrections)
    by_partition[place_of(correction).partition].push_back(&correction);
  for (const auto& [partition, all] : by_partition) {
    std::size_t most = all.size();
    for (Corrections left(all); !left.empty();) {
      cluster_.check_stop();
      const std::size_t count = std::min(most, left.size());
      if (try_to_correct(partition, left.first(count))) {
        left = left.subspan(count);
        most = 2 * count;
      } else {
        most = (count + 1) / 2;
      }
    }
  }
}

bool TopicRows::try_to_correct(std::int32_t partition, Corrections corrections) {
  const auto is_current = [&](const RowCorrection* each) { return !rewritten_.contains(place_of(*each).id); };
  const std::int64_t count = std::ranges::count_if(corrections, is_current);
  if (count == 0) return true;
  kafka::Transactions& transactions = cluster_.transactions();
  OutputTopic& topic = transactions.output(topic_);
  for (const RowCorrection* correction : corrections) {
    if (is_current(correction)) write(*correction, partition, topic);
  }
  transactions.flush();
  const OffsetRange written = transactions.written(topic_, partition);
  read_rewrites(partition, written.begin);
  if (written.end - written.begin != count || std::ranges::count_if(corrections, is_current) != count) {
    transactions.abort();
    return false;
  }
  transactions.commit();
  read_until_.at(partition) = written.end;
  return true;
}

void TopicRows::read_rewrites(std::int32_t partition, std::int64_t end) {
  cluster_.reader.read({topic_, partition}, std::exchange(read_until_.at(partition), end), end,
                       [&](const RawRecord& record) {
                         if (record.key) rewritten_.emplace(*record.key);
                       });
}

// A tombstone is dated now, so that the topic's retention keeps it for as long as any new record.
void TopicRows::write(const RowCorrection& correction, std::int32_t partition, OutputTopic& topic) const {
  if (!correction.wanted) return topic.write({.key = correction.held->id, .partition = partition});
  const OutputRow& row = *correction.wanted;
  std::vector<Header> headers;
  for (wire::Reader reader(row.encoded); !reader.done();)
    headers.push_back({reader.bytes(), reader.byte() != 0 ? std::optional(reader.bytes()) : std::nullopt});
  headers.push_back({application_header, cluster_.plan.app_id()});
  topic.write({row.id, row.content, row.time, headers, partition});
}

}  // namespace millrace::detail
