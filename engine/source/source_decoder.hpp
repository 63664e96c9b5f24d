#pragma once

#include <memory>
#include <optional>

#include <millrace/engine/source/input.hpp>
#include <millrace/engine/source/read_ahead.hpp>
#include <millrace/engine/source/record_decoder.hpp>

namespace millrace::detail {

/// Decodes the records of one source partition, gives each its event time, and checks that it has the time and the key
/// that the topology needs.
class SourceDecoder {
 public:
  /// Both arguments must outlive it.
  SourceDecoder(const Environment& environment, const Input& input);

  /// Wraps the partition's reader in one that decodes records on the environment's `DecodePool`. From then on,
  /// `decode` must be given the records of that reader's last batch.
  [[nodiscard]] std::unique_ptr<Reader> read_ahead(std::unique_ptr<Reader> reader, std::size_t batch_records);
  /// Forgets all that it has learnt from the partition, so that it can decode another.
  void restart();
  [[nodiscard]] bool reads_ahead() const { return ahead_ != nullptr; }

  /// How many decoded records it can hold at once.
  [[nodiscard]] std::size_t batch_size() const { return source_.decodes_batches ? max_batch_size : 1; }

  /// False while a schema that the record needs is being fetched.
  [[nodiscard]] bool ready(const RawRecord& raw) const { return decoder_.ready(raw); }

  /// `index` is the record's place in its batch. `decoded` must be value-initialized, and its objects last until that
  /// index is used again. Throws `BadRecord`.
  void decode(const RawRecord& raw, std::size_t index, Decoder::Decoded& decoded) {
    ahead_ != nullptr ? ahead_->take(raw, decoded) : decoder_.decode(raw, index, decoded);
    if (decoded.key == nullptr) return;
    if (source_.processing_time) decoded.time = std::max(environment_.clock.now(), input_.watermark());
    if (decoded.time.value_or(time_before_all) == time_before_all) decoded.time = raw.timestamp;
    if (source_.kind != SourceNode::Kind::stream) check_row(raw, decoded);
    const bool has_fit_time = decoded.time ? within_limit(*decoded.time) : !planned_.time_based;
    if (!has_fit_time || (planned_.needs_keys && !decoded.has_key)) [[unlikely]]
      refuse(decoded);
  }

  /// Decodes a record that will not be processed, and so checks nothing more. Throws `BadRecord`.
  void decode_sample(const RawRecord& raw, Decoder::Decoded& decoded) { decoder_.decode(raw, 0, decoded); }

 private:
  void check_row(const RawRecord& raw, Decoder::Decoded& decoded);
  [[noreturn]] void refuse(const Decoder::Decoded& decoded) const;

  const Environment& environment_;
  const Input& input_;
  const PlannedInput& planned_;
  const SourceNode& source_;
  RecordDecoder decoder_;
  /// The partition's reader if it decodes ahead, and otherwise null.
  const ReadAhead* ahead_ = nullptr;
  std::optional<Time> latest_row_time_;
};

}  // namespace millrace::detail
