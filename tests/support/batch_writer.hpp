#pragma once

#include <optional>
#include <string>
#include <vector>

#include <millrace/connectors/kafka/protocol/record_batch.hpp>

/// Writes a Kafka record batch, for inputs that no producer makes on demand.
struct BatchWriter {
  using Compression = millrace::detail::kafka::Compression;

  struct Record {
    std::int32_t offset_delta = 0;
    std::optional<std::string> key;
    std::optional<std::string> value;
    std::int64_t timestamp_delta = 0;
    std::vector<std::pair<std::string, std::optional<std::string>>> headers;
  };

  /// A batch with one marker, which ends the producer's transaction.
  [[nodiscard]] static BatchWriter marker(std::int64_t offset, std::int64_t producer_id, bool commits);

  [[nodiscard]] std::string bytes() const;

  std::int64_t base_offset = 0;
  std::vector<Record> records;
  Compression compression = Compression::none;
  /// The batch is part of a transaction if this is set.
  std::optional<std::int64_t> producer_id;
  bool is_control = false;
};

[[nodiscard]] std::string compress(BatchWriter::Compression codec, const std::string& bytes);
