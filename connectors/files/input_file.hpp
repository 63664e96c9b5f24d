#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>

#include <boost/scope/unique_fd.hpp>

#include <millrace/connectors/files/file_spec.hpp>

namespace millrace::detail::files {

/// A replay must stay responsive to signals even while its input is a silent pipe. This class reads bytes from a file,
/// a pipe or a terminal, and never blocks for long.
class InputFile {
 public:
  /// Does not wait for the writer of a named pipe. Throws `SetupError`.
  explicit InputFile(const FileSpec& spec);

  /// Returns the number of bytes put in `buffer`, which is 0 at the end of the file. Returns nothing if a signal
  /// arrived, or if a pipe was silent for 100 ms.
  std::optional<std::size_t> read(std::span<char> buffer);

  /// Whether a signal ended the last `read`.
  [[nodiscard]] bool interrupted() const { return interrupted_; }

  /// Known for a regular file only.
  [[nodiscard]] std::optional<std::int64_t> size() const { return size_; }

  /// Returns a second, independent reader of a regular file, which begins at the start.
  [[nodiscard]] InputFile again() const;

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] int descriptor() const { return descriptor_.get(); }

 private:
  InputFile() = default;

  std::string name_;
  boost::scope::unique_fd descriptor_;
  std::optional<std::int64_t> size_;
  // The offset at which reading starts. Standard input may be a file that the shell has already read part of.
  std::int64_t start_ = 0;
  std::int64_t done_ = 0;
  bool interrupted_ = false;
};

}  // namespace millrace::detail::files
