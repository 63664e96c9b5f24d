#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include <millrace/connectors/kafka/fetch/batch/fetch_state.hpp>

#include "support/batch_writer.hpp"

using namespace millrace::detail;
using namespace millrace::detail::kafka;
using Catch::Matchers::ContainsSubstring;

namespace {

std::vector<std::int64_t> committed_offsets(std::string_view batches, std::vector<AbortedTransaction> aborted = {}) {
  CommittedFilter filter(std::move(aborted));
  std::vector<std::int64_t> offsets;
  while (const std::optional<RecordBatch> batch = take_checked_batch(batches)) {
    if (!filter.admits(*batch)) continue;
    for (RecordCursor cursor(*batch, batch->records); !cursor.done();) {
      RawRecord record(0);
      cursor.next(record);
      offsets.push_back(record.offset);
    }
  }
  return offsets;
}

std::string one_record(std::int64_t offset, std::optional<std::int64_t> producer_id = std::nullopt) {
  return BatchWriter{.base_offset = offset, .records = {{.value = "v"}}, .producer_id = producer_id}.bytes();
}

// The fetch state of partition 0 of the topic "t", which broker 1 leads in epoch 5.
struct Fetching {
  explicit Fetching(const PartitionRange& range = {.partition = {"t", 0}}) : state(range, queue) {
    state.follow(cluster);
  }
  void elect(std::int32_t broker, std::int32_t epoch) {
    cluster.topics["t"].leaders[0] = {broker, epoch};
    state.on_metadata(cluster, now);
  }
  void fetch(FetchedPartition fetched) { state.on_fetched(fetched, buffers, now); }

  BufferPool buffers{1 << 20};
  std::shared_ptr<FetchQueue> queue = std::make_shared<FetchQueue>();
  ClusterMetadata cluster{.brokers = {{1, {}}, {2, {}}},
                          .topics = {{"t", {.id = std::string(16, 'a'), .leaders = {{0, {1, 5}}}}}}};
  FetchState::Instant now;
  FetchState state;
};

}  // namespace

TEST_CASE("A batch that is cut short is left for the next fetch") {
  const std::string first = one_record(0);
  const std::string second = one_record(1);
  for (std::size_t size = 0; size < second.size(); ++size)
    CHECK(committed_offsets(first + second.substr(0, size)) == std::vector<std::int64_t>{0});
}

TEST_CASE("A change to any byte that the CRC covers is noticed") {
  const std::string batch = one_record(0);
  for (std::size_t at = 17; at < batch.size(); ++at) {
    std::string changed = batch;
    changed[at] ^= 1;
    CHECK_THROWS_AS(committed_offsets(changed), Malformed);
  }
}

TEST_CASE("Only the aborted transaction of a producer is dropped") {
  const std::string batches = one_record(0, 7) + BatchWriter::marker(1, 7, true).bytes() + one_record(2, 7) +
                              one_record(3, 8) + one_record(4) + one_record(5, 7) +
                              BatchWriter::marker(6, 7, false).bytes() + one_record(7, 7) + one_record(8, 9);
  CHECK(committed_offsets(batches, {{9, 8}, {7, 2}}) == std::vector<std::int64_t>{0, 3, 4, 7});
}

TEST_CASE("Records whose offsets do not rise within their batch are refused") {
  const BatchWriter batch{.records = {{.offset_delta = 1}, {.offset_delta = 1}}};
  CHECK_THROWS_WITH(committed_offsets(batch.bytes()), ContainsSubstring("out of order"));
}

TEST_CASE("No codec writes beyond the room that it is given") {
  using enum Compression;
  const Compression codec = GENERATE(gzip, snappy, lz4, zstd);
  const std::string text(300'000, 'x');
  const std::string compressed = compress(codec, text);
  Decompressor decompressor;
  std::string room(text.size(), '-');
  CHECK_FALSE(decompressor.decompress(codec, compressed, std::span(room).first(text.size() - 1)));
  CHECK(room.back() == '-');
  CHECK_THROWS_AS(decompressor.decompress(codec, compressed.substr(0, compressed.size() / 2), room), Malformed);
  CHECK(decompressor.decompress(codec, compressed, room) == text.size());
  CHECK((room == text));
}

TEST_CASE("The batches before a damaged one are read, and the error names its offset") {
  Fetching fetching;
  std::string batches = one_record(0) + one_record(1);
  batches.back() ^= 1;
  fetching.fetch({.batches = batches});
  CHECK(committed_offsets(fetching.queue->pop().value().batches) == std::vector<std::int64_t>{0});
  CHECK_THROWS_WITH(fetching.queue->pop(), ContainsSubstring("at offset 1") && ContainsSubstring("CRC"));
}

TEST_CASE("A new leader must confirm that it has what was read") {
  Fetching fetching({.partition = {"t", 0}, .start = 11, .last_read = RecordEpoch{9, 4}});
  REQUIRE(fetching.state.needs_validation());
  fetching.state.on_epoch_end({.epoch = 4, .end_offset = 10}, fetching.now);
  CHECK_FALSE(fetching.state.needs_validation());
  CHECK_FALSE(fetching.queue->pop());

  fetching.elect(2, 6);
  REQUIRE(fetching.state.needs_validation());
  // The leader's log is shorter, or it is long enough but has the records of an earlier epoch.
  fetching.state.on_epoch_end(GENERATE(EpochEnd{.epoch = 4, .end_offset = 9}, EpochEnd{.epoch = 3, .end_offset = 50}),
                              fetching.now);
  CHECK_THROWS_WITH(fetching.queue->pop(), ContainsSubstring("was truncated"));
}

TEST_CASE("A leader of an epoch before the last record's is given time to hear that it has been replaced") {
  Fetching fetching({.partition = {"t", 0}, .start = 10, .last_read = RecordEpoch{9, 6}});
  fetching.state.on_epoch_end({}, fetching.now);
  CHECK(fetching.state.needs_metadata());
  CHECK_FALSE(fetching.queue->pop());
  fetching.state.on_epoch_end({}, fetching.now + std::chrono::seconds(10));
  CHECK_THROWS_WITH(fetching.queue->pop(), ContainsSubstring("was truncated"));
}

TEST_CASE("Metadata from before the latest election is ignored") {
  Fetching fetching;
  fetching.elect(2, 4);
  CHECK(fetching.state.broker() == 1);
}

TEST_CASE("A topic that was created anew is never fetched, and stops the reader") {
  Fetching fetching;
  fetching.cluster.topics["t"].id = std::string(16, 'b');
  fetching.elect(1, 5);
  CHECK(fetching.state.broker() == no_broker);
  CHECK_FALSE(fetching.queue->pop());
  fetching.now += std::chrono::seconds(10);
  fetching.elect(1, 5);
  CHECK_THROWS_WITH(fetching.queue->pop(), ContainsSubstring("is gone"));
}

TEST_CASE("A nearer replica is read until it lacks an offset, and then the leader decides") {
  constexpr std::int16_t out_of_range = 1;
  Fetching fetching;
  fetching.fetch({.preferred_replica = 2});
  CHECK(fetching.state.broker() == 2);
  fetching.fetch({.error = out_of_range});
  CHECK(fetching.state.broker() == 1);
  CHECK_FALSE(fetching.queue->pop());
  fetching.fetch({.error = out_of_range});
  CHECK_THROWS_AS(fetching.queue->pop(), OffsetsLost);
}
