#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <vector>

#include <millrace/core/error.hpp>
#include <millrace/core/record_info.hpp>

namespace millrace {

/// How an effect or a lookup is called.
struct CallOptions {
  /// How long a record waits after each failure in turn. After the last, it is a dead letter.
  std::vector<Duration> retries{std::chrono::minutes(1), std::chrono::minutes(10)};
  /// The most calls under way at once in one process.
  std::int32_t concurrency = 16;
  /// A call that takes longer has failed.
  Duration timeout = std::chrono::seconds(10);
  /// Whether a key's later records wait while one of its records awaits a retry.
  bool keep_key_order = false;
};

/// One call of an effect or a lookup for one record. It lasts as long as the call.
struct Attempt {
  const RecordInfo& info;
  /// The node's name and the record's origin: the same in every attempt, after any crash, and after a reset.
  std::string idempotency_key;
  /// From 1. A call that a crash has cut short is not counted.
  std::int32_t number = 1;
  /// Give it to whatever the call waits for: a blocking function cannot be stopped from outside.
  Duration timeout;
};

/// Thrown by an effect or a lookup when no retry could help. The record is a dead letter at once. From a `ReadModel`,
/// it stops the run.
class PermanentFailure : public Error {
 public:
  using Error::Error;
};

}  // namespace millrace
