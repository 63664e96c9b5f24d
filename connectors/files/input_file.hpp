#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <boost/scope/unique_fd.hpp>

#include <millrace/connectors/files/file_spec.hpp>

namespace millrace::detail::files {

/// A replay must stay responsive to signals even while its input is a silent pipe. This class reads bytes from a file,
/// a pipe or a terminal, and never blocks for long. It decompresses and decodes them as the file's spec says.
class InputFile {
 public:
  /// Does not wait for the writer of a named pipe. A regular file may be opened many times, even by an inherited
  /// descriptor, whose position never moves. Throws `SetupError`.
  explicit InputFile(const FileSpec& spec);

  /// Returns the number of bytes put in `buffer`, which is 0 at the end of the file. Returns nothing if a signal
  /// arrived, or if a pipe was silent for 100 ms. Throws `Error` if the file is damaged.
  std::optional<std::size_t> read(std::span<char> buffer);

  /// Whether a signal ended the last `read`.
  [[nodiscard]] bool interrupted() const { return interrupted_; }

  [[nodiscard]] bool is_regular() const { return size_.has_value(); }

  /// The fraction of a regular file that has been read, less `unused` of the bytes that `read` has returned.
  [[nodiscard]] std::optional<double> progress(std::size_t unused = 0) const;

  [[nodiscard]] const std::string& name() const { return spec_.name; }
  [[nodiscard]] const FileSpec& spec() const { return spec_; }
  [[nodiscard]] int descriptor() const { return descriptor_.get(); }

 private:
  struct Stage {
    std::unique_ptr<Filter> filter;
    std::vector<char> buffer = std::vector<char>(std::size_t{32} << 10);
    /// The part of the buffer that the filter has yet to convert.
    std::string_view pending;
    bool is_last = false;
  };

  std::optional<std::size_t> read_unfiltered(std::span<char> buffer);
  /// Reads the output of the first `stages` stages.
  std::optional<std::size_t> read_through(std::size_t stages, std::span<char> buffer);

  FileSpec spec_;
  std::vector<Stage> stages_;
  boost::scope::unique_fd descriptor_;
  std::optional<std::int64_t> size_;
  // The offset at which reading starts. Standard input may be a file that the shell has already read part of.
  std::int64_t start_ = 0;
  std::int64_t done_ = 0;
  bool interrupted_ = false;
};

}  // namespace millrace::detail::files
