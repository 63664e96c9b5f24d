#pragma once

#include <filesystem>
#include <string>

#include <boost/scope/unique_fd.hpp>

#include <millrace/connectors/files/file_spec.hpp>

namespace millrace::detail::files {

/// A run that fails must not leave an output that looks complete. So a regular file is written under a name that ends
/// in `.partial`, and is renamed only by `publish`. Pipes, terminals and inherited descriptors are written in place. A
/// failed write throws `Error`.
class OutputFile {
 public:
  /// Waits for the reader of a named pipe. Throws `SetupError`.
  explicit OutputFile(const FileSpec& spec);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  /// Removes a file that has not been published. For an output that is written in place, it writes the complete lines
  /// that are still buffered.
  ~OutputFile();

  /// Append a line to this buffer, then call `end_line`. Only complete lines are written, so several topics can share a
  /// file.
  [[nodiscard]] std::string& line() { return buffer_; }
  void end_line();
  /// Writes bytes that are not lines.
  void write(std::string_view bytes);

  void flush();
  void close();
  void publish();

  [[nodiscard]] bool in_place() const { return target_.empty(); }
  [[nodiscard]] bool has_lines() const { return has_lines_; }
  [[nodiscard]] const std::string& name() const { return name_; }

 private:
  void create_partial(const FileSpec& spec);
  /// Writes the complete lines in the buffer. Returns 0, or the `errno` of a failure.
  int send(bool is_last = false);
  void send_bytes(std::string_view bytes);
  [[noreturn]] void fail(int cause) const;

  std::string name_;
  std::filesystem::path target_;
  std::filesystem::path partial_;
  boost::scope::unique_fd file_;
  std::unique_ptr<Filter> compressor_;
  std::string buffer_;
  std::size_t whole_ = 0;
  int failure_ = 0;
  bool is_terminal_ = false;
  bool has_lines_ = false;
};

/// Returns the absolute path that writing to `path` would reach. It follows symbolic links even if their target does
/// not exist yet.
[[nodiscard]] std::filesystem::path resolve_links(const std::filesystem::path& path);

}  // namespace millrace::detail::files
