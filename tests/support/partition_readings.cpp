#include "support/partition_readings.hpp"

#include <algorithm>
#include <stdexcept>

#include <fmt/format.h>

using namespace millrace;
using namespace millrace::detail;

namespace {

std::string shown(std::optional<std::string_view> bytes) { return bytes ? fmt::format("'{}'", *bytes) : "null"; }

}  // namespace

bool Reading::read_from(Reader& reader, std::size_t most) {
  const Batch batch = reader.read(most);
  if (batch.records.size() > most) throw std::logic_error("the reader has returned more than was asked for");
  for (const RawRecord& record : batch.records) {
    std::string line = fmt::format("{} at {}: {} {}", record.offset, record.timestamp ? millis(*record.timestamp) : -1,
                                   shown(record.key), shown(record.value));
    for (const Header& header : record.headers) line += fmt::format(" {}={}", header.name, shown(header.value));
    const RecordEpoch last = reader.last_epoch(record.offset + 1).value();
    records.push_back(line + fmt::format(" epoch {} at {}", last.leader_epoch, last.offset));
    values.emplace_back(record.value.value_or("(null)"));
  }
  position = batch.position;
  return !batch.records.empty();
}

Reading read_to_stable_end(Cluster& cluster, FetcherKind fetcher, const std::string& topic,
                           std::optional<std::int64_t> from, std::size_t most) {
  const std::int64_t end = cluster.admin.offset({topic, 0}, kafka::Admin::End::stable);
  KafkaSettings settings = cluster.settings;
  settings.fetcher = fetcher;
  kafka::Consumer consumer(settings, cluster.admin, kafka::Consumer::Until::stopped);
  const std::unique_ptr<Reader> reader = consumer.topic(topic).open({.offset = from});
  Reading reading;
  const bool has_arrived = eventually([&] {
    while (reading.read_from(*reader, most)) {
    }
    return reading.position >= end;
  });
  if (!has_arrived) throw std::runtime_error(fmt::format("the reader is stuck at {} of {}", reading.position, end));
  return reading;
}

Reading read_with_both_fetchers(Cluster& cluster, const std::string& topic, std::optional<std::int64_t> from,
                                std::size_t most) {
  Reading own = read_to_stable_end(cluster, FetcherKind::batch, topic, from, most);
  const Reading peer = read_to_stable_end(cluster, FetcherKind::librdkafka, topic, from, most);
  const auto [mine, theirs] = std::ranges::mismatch(own.records, peer.records);
  if (mine != own.records.end() || theirs != peer.records.end() || own.position != peer.position) {
    throw std::runtime_error(fmt::format("the batch fetcher has {:.300} and ends at {}; librdkafka has {:.300} and {}",
                                         mine == own.records.end() ? "no more" : *mine, own.position,
                                         theirs == peer.records.end() ? "no more" : *theirs, peer.position));
  }
  return own;
}

CapturedLog::CapturedLog()
    : redirect_([this](log::Level, std::string_view line) {
        const std::scoped_lock lock(mutex_);
        text_.append(line).append("\n");
      }) {}

bool CapturedLog::has(const std::string& part) const { return text().find(part) != std::string::npos; }

std::string CapturedLog::text() const {
  const std::scoped_lock lock(mutex_);
  return text_;
}
