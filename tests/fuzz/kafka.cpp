// Fuzz targets for what the batch fetcher reads from a broker: responses, and the record batches within them.
#include <millrace/connectors/kafka/protocol/messages.hpp>

#include "fuzz/target.hpp"
#include "support/batch_writer.hpp"

namespace fuzz {
namespace {

using namespace millrace::detail::kafka;

// The first byte chooses the kind of response, and the second its version.
bool run_responses(std::string_view input) {
  const std::size_t kind = take_choice(6, input);
  const std::size_t choice = take_choice(6, input);
  const std::vector<char> bytes(input.begin(), input.end());
  const auto version_of = [&](const Api& api) {
    return static_cast<std::int16_t>(api.oldest + choice % (api.newest - api.oldest + 1));
  };
  return accepts<Malformed>([&] {
    if (kind == 0) std::ignore = read_api_versions(view(bytes));
    if (kind == 1) std::ignore = read_sasl_handshake(view(bytes));
    if (kind == 2) std::ignore = read_sasl_authenticate(view(bytes));
    if (kind == 3) std::ignore = read_epoch_ends(view(bytes));
    if (kind == 4) std::ignore = read_metadata(version_of(api::metadata), view(bytes));
    if (kind != 5) return;
    for (const FetchedPartition& fetched : read_fetch(version_of(api::fetch), view(bytes)).partitions)
      require(input.find(fetched.batches) != std::string_view::npos);
  });
}

std::string metadata_seed(std::int16_t version) {
  FieldWriter out(version >= api::metadata.first_flexible);
  out.end_structure();
  out.number<std::int32_t>(0);
  out.array(1);
  out.number<std::int32_t>(1);
  out.string("host");
  out.number<std::int32_t>(9092);
  out.string("rack");
  out.end_structure();
  out.string("cluster");
  out.number<std::int32_t>(1);
  out.array(1);
  out.number<std::int16_t>(0);
  out.string("topic");
  out.raw(std::string(version >= 10 ? 17 : 1, '\1'));
  out.array(1);
  out.raw(std::string(14, '\0'));
  for (int list = 0; list < 3; ++list) out.array(0);
  out.end_structure();
  if (version >= 8) out.number<std::int32_t>(0);
  out.end_structure();
  return std::string{'e', static_cast<char>('a' + version - api::metadata.oldest)} + out.take();
}

std::string fetch_seed(std::int16_t version) {
  FieldWriter out(version >= api::fetch.first_flexible);
  out.end_structure();
  out.raw(std::string(10, '\0'));
  out.array(1);
  version >= first_fetch_with_ids ? out.raw(std::string(16, '\1')) : out.string("topic");
  out.array(1);
  out.raw(std::string(30, '\0'));
  out.array(1);
  out.raw(std::string(16, '\0'));
  out.end_structure();
  out.number(no_broker);
  out.bytes("batches");
  out.end_structure();
  out.end_structure();
  return std::string{'f', static_cast<char>('a' + version - api::fetch.oldest)} + out.take();
}

Seeds response_seeds() {
  using namespace std::string_literals;
  return {"aa\0\0\0\0\0\1\0\1\0\4\0\21"s,
          "ba\0\0\0\0\0\1\0\5PLAIN"s,
          "ca\0\0\377\377\0\0\0\2hi\0\0\0\0\0\0\0\1"s,
          "da\0\0\0\0\0\0\0\1\0\1t\0\0\0\1"s + std::string(18, '\0'),
          metadata_seed(7),
          metadata_seed(9),
          metadata_seed(12),
          fetch_seed(11),
          fetch_seed(12),
          fetch_seed(13)};
}

// Returns how many records the batch has.
std::size_t read_records(const RecordBatch& batch) {
  static Decompressor decompressor;
  std::vector<char> records(batch.records.begin(), batch.records.end());
  if (batch.compression != Compression::none) {
    std::vector<char> room(1 << 16);
    const std::optional<std::size_t> size = decompressor.decompress(batch.compression, view(records), room);
    if (!size) return 0;
    require(*size <= room.size());
    records = {room.begin(), room.begin() + static_cast<std::ptrdiff_t>(*size)};
  }
  std::size_t count = 0;
  std::int64_t least_offset = batch.base_offset;
  std::vector<millrace::Header> headers;
  for (RecordCursor cursor(batch, view(records)); !cursor.done(); ++count) {
    millrace::detail::RawRecord record(0);
    const std::string_view header_bytes = cursor.next(record);
    require(record.offset >= least_offset && record.offset < batch.end_offset);
    least_offset = record.offset + 1;
    require(std::string(record.key.value_or("")).append(record.value.value_or("")).size() < records.size());
    // Headers are read on demand, so they must not fail once their record has been accepted.
    require(header_bytes.empty() || accepts<Malformed>([&] { read_headers(header_bytes, headers); }));
  }
  return count;
}

// A fuzzer cannot guess a CRC, so the records are read even if the CRC is wrong.
bool run_batches(std::string_view input) {
  const std::vector<char> bytes(input.begin(), input.end());
  std::string_view checked = view(bytes);
  accepts<Malformed>([&] { std::ignore = take_checked_batch(checked); });
  std::size_t records = 0;
  const bool is_valid = accepts<Malformed>([&] {
    CommittedFilter filter({{.producer_id = 7, .first_offset = 0}});
    for (std::string_view rest = view(bytes); const std::optional<RecordBatch> batch = take_batch(rest);)
      records += filter.admits(*batch) ? read_records(*batch) : 0;
  });
  return is_valid && records > 0;
}

Seeds batch_seeds() {
  using enum Compression;
  BatchWriter batch{.base_offset = 2,
                    .records = {{0, "key", std::string(200, 'v'), -5, {{"name", "value"}, {"null", std::nullopt}}},
                                {3, std::nullopt, std::nullopt}}};
  Seeds seeds{BatchWriter{.records = {{}}, .producer_id = 7}.bytes() + BatchWriter::marker(1, 7, false).bytes() +
              batch.bytes()};
  for (const Compression codec : {gzip, snappy, lz4, zstd}) {
    batch.compression = codec;
    seeds.push_back(batch.bytes());
  }
  return seeds;
}

}  // namespace

const Target kafka_responses{"kafka_responses", run_responses, response_seeds};
const Target kafka_batches{"kafka_batches", run_batches, batch_seeds};

}  // namespace fuzz
