#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <string_view>

#include <millrace/engine/metrics/report.hpp>

namespace millrace::detail {

/// The latest results of one topic, in bounded memory. Adding a result only copies its bytes. The page parses them.
class ResultLog {
 public:
  /// A live worker sends its logs with every answer to the page, which collects the results of successive answers.
  static constexpr std::size_t live_bytes = std::size_t{256} << 10;
  static constexpr std::size_t replay_bytes = std::size_t{16} << 20;
  /// A longer key or value is cut off, and ends with three dots.
  static constexpr std::size_t longest_text = 4096;

  /// The log takes about `most_bytes`. Whenever it is full, it drops the oldest eighth of its results.
  explicit ResultLog(std::size_t most_bytes);

  void add(Time time, std::string_view key, std::optional<std::string_view> value);

  /// After the first call, a result is reported only once a later call has committed it.
  void commit();
  /// Forgets the results since the last commit.
  void roll_back();

  [[nodiscard]] RecentResults report(const std::string& topic) const;

 private:
  static constexpr std::size_t most_chunks = 8;

  struct Position {
    std::uint64_t total = 0;
    /// Chunks are numbered from the first that the log has ever had.
    std::uint64_t chunk = 0;
    std::size_t bytes = 0;
  };

  std::size_t chunk_bytes_;
  std::uint32_t id_;
  std::uint64_t total_ = 0;
  std::uint64_t dropped_chunks_ = 0;
  std::optional<Position> committed_;
  /// Oldest first. Each result is: signed time, bytes key, a byte that is 1 if there is a value, bytes value.
  std::deque<std::string> chunks_{1};
};

}  // namespace millrace::detail
