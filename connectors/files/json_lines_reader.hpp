#pragma once

#include <millrace/connectors/files/file_reader.hpp>

namespace millrace::detail::files {

/// Reads JSON Lines: each line that is not blank is one value. A file that is a single JSON document over many lines
/// would give nothing but bad records, so for such a file the reader throws an `Error` that says how to convert it.
class JsonLinesReader : public FileReader {
 public:
  JsonLinesReader(InputFile file, FileFormat format) : FileReader(std::move(file)), format_(format) {}

 protected:
  virtual void take(std::string_view line) { add().value = line; }

 private:
  Lines::Step parse_next() final;
  void refuse_document(std::string_view first_line) const;

  FileFormat format_;
  bool started_ = false;
};

}  // namespace millrace::detail::files
