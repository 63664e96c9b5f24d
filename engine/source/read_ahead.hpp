#pragma once

#include <deque>
#include <functional>
#include <memory>

#include <millrace/engine/source/decode_pool.hpp>
#include <millrace/engine/source/record_decoder.hpp>

namespace millrace::detail {

/// Wraps a file's reader, and reads and decodes batches before they are asked for. Batches and exceptions come in the
/// same order as from the wrapped reader. One thread at a time reads a batch and copies it. That thread then decodes
/// the batch while another reads the next. The worker joins in when it would otherwise wait.
class ReadAhead final : public Reader, private DecodePool::Job {
 public:
  using MakeDecoder = std::function<RecordDecoder(std::size_t places)>;

  /// `reader` must allow `locate` during a `read`, and must share no mutable state with another reader.
  ReadAhead(DecodePool& decode_pool, std::unique_ptr<Reader> reader, std::size_t batch_records,
            MakeDecoder make_decoder);
  ~ReadAhead() override;

  /// Returns up to `batch_records` records, and ignores `most`. Must not be called after the end of the input.
  Batch read(std::size_t most) override;
  [[nodiscard]] std::string locate(const RawRecord& record) const override { return reader_->locate(record); }
  [[nodiscard]] std::optional<double> progress() const override { return progress_; }

  /// Gives the decoded form of a record of the last batch, or throws the exception that decoding it threw.
  void take(const RawRecord& raw, Decoder::Decoded& decoded) const;

 private:
  struct Slot;

  bool help(DecodePool::Lock& lock) noexcept override;
  void prepare_batch(DecodePool::Lock& lock) noexcept;

  DecodePool& decode_pool_;
  std::unique_ptr<Reader> reader_;
  std::size_t batch_records_;
  MakeDecoder make_decoder_;
  /// Only the worker's thread uses these two.
  std::unique_ptr<Slot> current_;
  std::optional<double> progress_;

  // The pool's lock guards the members below.
  std::deque<std::unique_ptr<Slot>> upcoming_;
  std::vector<std::unique_ptr<Slot>> spare_;
  bool reading_ = false;
  bool ended_ = false;
};

}  // namespace millrace::detail
