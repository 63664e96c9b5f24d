#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>

#include <boost/scope/unique_fd.hpp>

#include <millrace/connectors/files/file_spec.hpp>

namespace millrace::detail::files {

/// The bytes of a file, a pipe or a terminal.
class InputFile {
 public:
  /// Does not wait for the writer of a named pipe. Throws `SetupError`.
  explicit InputFile(const FileSpec& spec);

  /// How many bytes it has put in `buffer`: 0 at the end, and none if a signal came or a pipe was silent for 100 ms.
  std::optional<std::size_t> read(std::span<char> buffer);

  /// Whether a signal ended the last `read`.
  [[nodiscard]] bool interrupted() const { return interrupted_; }

  /// Known for a regular file only.
  [[nodiscard]] std::optional<std::int64_t> size() const { return size_; }

  /// Another reader of a regular file, from its start.
  [[nodiscard]] InputFile again() const;

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] int descriptor() const { return descriptor_.get(); }

 private:
  InputFile() = default;

  std::string name_;
  boost::scope::unique_fd descriptor_;
  std::optional<std::int64_t> size_;
  // Standard input may be a file of which the shell has read a part.
  std::int64_t start_ = 0;
  std::int64_t done_ = 0;
  bool interrupted_ = false;
};

}  // namespace millrace::detail::files
