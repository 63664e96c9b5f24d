#pragma once

#include <cstdint>
#include <memory>
#include <optional>

namespace indicators {
class ProgressBar;
}

namespace millrace::detail {

/// A replay's progress on standard error, which must be a terminal. It leaves no trace when it goes.
class ProgressBar {
 public:
  ProgressBar();
  ~ProgressBar();

  /// `share` is from 0 to 1, and missing if the input's size is unknown.
  void show(std::optional<double> share, std::uint64_t records);

 private:
  std::unique_ptr<indicators::ProgressBar> bar_;
};

}  // namespace millrace::detail
