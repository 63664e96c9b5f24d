#pragma once

#include <optional>

#include <millrace/connectors/files/file_reader.hpp>
#include <millrace/connectors/files/json_splitter.hpp>

namespace millrace::detail::files {

/// Reads JSON Lines: each line that is not blank is one value. If the first line opens an array or an indented object,
/// the file's records are that array's elements, or those objects.
class JsonLinesReader : public FileReader {
 public:
  explicit JsonLinesReader(InputFile input);

 protected:
  virtual void take(std::string_view text);

 private:
  Lines::Step parse_next() final;
  Lines::Step parse_document();
  [[nodiscard]] bool opens_document(std::string_view first_line) const;

  /// The start of an object that has the columns of the file's folders, with a comma after each. Empty if there are
  /// none.
  std::string folder_members_;
  bool started_ = false;
  std::optional<JsonSplitter> splitter_;
};

}  // namespace millrace::detail::files
