#pragma once

#include <algorithm>

#include <millrace/connectors/kafka/client/client.hpp>
#include <millrace/engine/io/clock.hpp>

namespace millrace::detail::kafka {

/// No single value of `fetch.wait.max.ms` suits both a busy and an idle consumer, so this class raises it while all
/// partitions are quiet.
///
/// Only one fetch is in flight to each broker, and it leaves out the partitions whose queues are full. While records
/// flow, that fetch must not wait long for the remaining partitions. But each fetch lists every partition, so short
/// waits cost an idle worker with hundreds of partitions several per cent of a core. A long wait adds no latency,
/// because a new record ends it at once.
class FetchWait {
 public:
  static constexpr const char* setting = "fetch.wait.max.ms";
  static constexpr Duration usual{25};

  /// If the client's setting differs from `usual`, the user has chosen it, and it is never changed. The client must
  /// outlive this object.
  explicit FetchWait(const Client& client)
      : client_(client), adapts_(client.property(setting) == std::to_string(usual.count())) {}

  void add_partition() {
    ++partitions_;
    note_messages();
  }
  void remove_partition() { --partitions_; }

  void note_messages() {
    has_had_messages_ = true;
    set(usual);
  }

  /// Call whenever the thread has nothing to do.
  void note_idle_thread() {
    constexpr Duration quiet_after{1000};
    constexpr Duration shortest{50};
    constexpr Duration longest{500};
    const Time now = SystemClock().now();
    if (std::exchange(has_had_messages_, false)) quiet_since_ = now;
    if (elapsed(quiet_since_, now, quiet_after)) set(std::clamp(Duration(2 * partitions_), shortest, longest));
  }

 private:
  void set(Duration wait) {
    if (adapts_ && std::exchange(wait_, wait) != wait) client_.change_number(setting, wait.count());
  }

  const Client& client_;
  bool adapts_;
  Duration wait_ = usual;
  std::int64_t partitions_ = 0;
  bool has_had_messages_ = true;
  Time quiet_since_;
};

}  // namespace millrace::detail::kafka
