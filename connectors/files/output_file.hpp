#pragma once

#include <filesystem>
#include <string>

#include <boost/scope/unique_fd.hpp>

#include <millrace/connectors/files/file_spec.hpp>

namespace millrace::detail::files {

/// Where the lines of an output go. A regular file is written under a name that ends in `.partial`, and takes its own
/// only in `publish`; anything else is written in place. A failed write throws `Error`.
class OutputFile {
 public:
  /// Waits for the reader of a named pipe. Throws `SetupError`.
  explicit OutputFile(const FileSpec& spec);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  /// Removes a file that is not published. What is written in place gets the whole lines that it is still owed.
  ~OutputFile();

  /// Append to this, then call `end_line`. Only whole lines are sent, so topics can share a file.
  [[nodiscard]] std::string& line() { return buffer_; }
  void end_line();

  void flush();
  void close();
  void publish();

  [[nodiscard]] bool in_place() const { return target_.empty(); }
  [[nodiscard]] bool has_lines() const { return has_lines_; }
  [[nodiscard]] const std::string& name() const { return name_; }

 private:
  void create_partial(const FileSpec& spec);
  /// The `errno` of the failure, or 0.
  int send();
  [[noreturn]] void fail(int cause) const;

  std::string name_;
  std::filesystem::path target_;
  std::filesystem::path partial_;
  boost::scope::unique_fd file_;
  std::string buffer_;
  std::size_t whole_ = 0;
  int failure_ = 0;
  bool is_terminal_ = false;
  bool has_lines_ = false;
};

/// The absolute path that writing to `path` would reach, through links that may lead to no file yet.
[[nodiscard]] std::filesystem::path resolve_links(const std::filesystem::path& path);

}  // namespace millrace::detail::files
