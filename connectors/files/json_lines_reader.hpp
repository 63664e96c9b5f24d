#pragma once

#include <millrace/connectors/files/file_reader.hpp>

namespace millrace::detail::files {

/// Each line that is not blank is a value. Throws `Error` if the file is one JSON document over many lines.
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
