#include <millrace/engine/source/source_decoder.hpp>

#include <utility>

#include <fmt/format.h>

namespace millrace::detail {

SourceDecoder::SourceDecoder(const Environment& environment, const Input& input)
    : environment_(environment),
      input_(input),
      planned_(input.planned()),
      source_(*planned_.source),
      decoder_(source_, input.traits(), environment.rules, batch_size()) {}

std::unique_ptr<Reader> SourceDecoder::read_ahead(std::unique_ptr<Reader> reader, std::size_t batch_records) {
  const auto make_decoder = [&source = source_, traits = input_.traits(), &rules = environment_.rules](
                                std::size_t capacity) { return RecordDecoder(source, traits, rules, capacity); };
  auto ahead = std::make_unique<ReadAhead>(*environment_.decode_pool, std::move(reader), batch_records, make_decoder);
  ahead_ = ahead.get();
  return ahead;
}

void SourceDecoder::restart() {
  decoder_ = RecordDecoder(source_, input_.traits(), environment_.rules, batch_size());
  ahead_ = nullptr;
  latest_row_time_.reset();
}

void SourceDecoder::check_row(const RawRecord& raw, Decoder::Decoded& decoded) {
  // In a file, a delete may have neither a payload nor a timestamp.
  if (decoded.value == nullptr && !decoded.time) decoded.time = latest_row_time_;
  latest_row_time_ = std::max(latest_row_time_, decoded.time);
  if (raw.key || !decoded.has_key || !input_.traits().is_log || input_.traits().partitions == 1 ||
      source_.trusts_partitions)
    return;
  throw SystemFault(fmt::format(
      "the row at {} has no Kafka key, so its other changes may be on other partitions, and there is no telling which "
      "is the last. Produce a table's records with keys, or read the topic as a stream and call to_table(), which goes "
      "by event time. If each row's changes do keep to one partition, set the source's .custom_partitioner",
      input_.reader().locate(raw)));
}

void SourceDecoder::refuse(const Decoder::Decoded& decoded) const {
  if (!decoded.time && planned_.time_based) {
    throw BadRecord(
        "it has no timestamp, and what it feeds goes by event time; take the time from the payload with .time, or read "
        "a records: file");
  }
  if (decoded.time && !within_limit(*decoded.time)) throw BadRecord("its time is beyond the limit of 2^60 ms");
  throw BadRecord(source_.kind == SourceNode::Kind::stream
                      ? "it has no key, and group_by_key, a join or a processor needs one; give it one with .key in "
                        "stream(), or with rekey() or group_by()"
                      : "it has no key, and a table's row needs one; set .key in table() or change_table(). A delete "
                        "that lacks any of its row's columns needs its record's own key, as in a records: file");
}

}  // namespace millrace::detail
