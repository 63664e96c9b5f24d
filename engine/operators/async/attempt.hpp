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
  /// How long a record waits after its first failure, its second, and so on. If the last retry fails too, the record
  /// becomes a dead letter.
  std::vector<Duration> retries{std::chrono::minutes(1), std::chrono::minutes(10)};
  /// The most calls that run at once in one process.
  std::int32_t concurrency = 16;
  /// A call that takes longer has failed.
  Duration timeout = std::chrono::seconds(10);
  /// Whether a key's later records wait while one of its records awaits a retry.
  bool keep_key_order = false;
};

/// One call of an effect or a lookup for one record. It is valid until the call ends.
struct Attempt {
  const RecordInfo& info;
  /// Made of the node's name and the record's origin. It is the same in every attempt, also after a crash or a reset.
  std::string idempotency_key;
  /// Counts from 1. A call that a crash has interrupted is not counted.
  std::int32_t number = 1;
  /// Pass this to whatever the call waits for, because a blocking function cannot be stopped from outside.
  Duration timeout;
};

/// An effect or a lookup throws this when no retry could help, and the record becomes a dead letter at once. If a
/// `ReadModel` throws it, the run stops.
class PermanentFailure : public Error {
 public:
  using Error::Error;
};

}  // namespace millrace
