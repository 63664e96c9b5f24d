#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include <millrace/connectors/files/input_file.hpp>

namespace millrace::detail::files {

/// The end of every message about text that is not UTF-8.
inline constexpr std::string_view encoding_advice =
    "pass --encoding with the file's encoding, such as windows-1252 or utf-16";

/// A record may span several lines, and finding a header takes looking ahead, so a parser needs more than one line at a
/// time. This class splits a file into lines that end in LF, CRLF or CR, without copying them, and lets the parser hold
/// several.
///
/// Each `extend` holds one more line. `release` consumes the held lines, and `put_back` returns them to be read again.
/// All views are valid until the next `fill`.
class Lines {
 public:
  enum class Step {
    line,
    /// The held text would exceed `max_record_bytes`. If no line is held, the long line is skipped.
    too_long,
    /// Call `fill`, then try again.
    starved,
    ended,
  };

  /// This many bytes can be read past the end of any view, as simdjson needs.
  static constexpr std::size_t padding = 64;

  explicit Lines(InputFile file) : file_(std::move(file)) {}

  Step extend();
  void release();
  void put_back();

  /// Reads more of the file. Returns false if a pipe gave nothing. Throws `Error` if the file is not text.
  bool fill();

  /// `held` returns the held lines with the line breaks between them, and `last` returns the last held line. A leading
  /// byte order mark is left out of both.
  [[nodiscard]] std::string_view held() const { return view(start_.at, held_end_); }
  [[nodiscard]] std::string_view last() const { return view(last_start_, held_end_); }
  [[nodiscard]] std::int64_t held_count() const { return next_.line - start_.line; }

  /// The number of the first held line, from 1.
  [[nodiscard]] std::int64_t number() const { return start_.line; }

  /// Everything that has been read from the first held line onwards, including an incomplete last line.
  [[nodiscard]] std::string_view ahead() const { return view(start_.at, is_text_ ? end_ : start_.at); }

  /// Consumes the text up to a place in `ahead`, which need not be the end of a line.
  void release_to(const char* place);
  /// Whether `ahead` reaches the end of the file.
  [[nodiscard]] bool at_end() const { return at_end_; }

  [[nodiscard]] std::optional<double> progress() const { return file_.progress(end_ - start_.at); }
  [[nodiscard]] const InputFile& file() const { return file_; }

 private:
  // Every position is an index into `buffer_`.
  struct Place {
    std::size_t at = 0;
    std::int64_t line = 1;
    // An LF here is the second half of a CRLF.
    bool after_cr = false;
  };

  [[nodiscard]] std::string_view view(std::size_t from, std::size_t to) const;
  std::size_t find_break();
  void pass_break(std::size_t at);
  void refuse_unless_text() const;

  InputFile file_;
  std::vector<char> buffer_;
  std::size_t end_ = 0;
  Place start_;
  Place next_;
  std::size_t last_start_ = 0;
  std::size_t held_end_ = 0;
  // How far the buffer has been searched for each kind of line break. Without these, a file that lacks one kind would
  // be searched to its end for every line.
  std::size_t next_lf_ = 0;
  std::size_t next_cr_ = 0;
  bool is_text_ = false;
  bool in_long_line_ = false;
  bool at_end_ = false;
};

}  // namespace millrace::detail::files
