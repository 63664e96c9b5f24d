#pragma once

#include <optional>

#include <millrace/connectors/files/file_reader.hpp>
#include <millrace/connectors/files/json_splitter.hpp>

namespace millrace::detail::files {

/// Reads JSON Lines: each line that is not blank is one value. If the first line opens an array or an indented object,
/// the file's records are that array's elements, or those objects.
class JsonLinesReader : public FileReader {
 public:
  explicit JsonLinesReader(InputFile file) : FileReader(std::move(file)) {}

 protected:
  virtual void take(std::string_view text) { add().value = text; }

 private:
  Lines::Step parse_next() final;
  Lines::Step parse_document();
  [[nodiscard]] bool opens_document(std::string_view first_line) const;

  bool started_ = false;
  std::optional<JsonSplitter> splitter_;
};

}  // namespace millrace::detail::files
