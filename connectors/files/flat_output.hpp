#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include <millrace/connectors/files/file_output.hpp>
#include <millrace/connectors/files/spool.hpp>

namespace millrace::detail::files {

struct FlatCell {
  enum class Kind : char { null, number, text };

  Kind kind = Kind::null;
  /// The content of a string, or the JSON text of any other value except null.
  std::string_view text;
};

/// CSV files and tables need flat rows and a header, but values are nested JSON, and the set of columns is known only
/// after the last record. This base class flattens each value into dotted columns, and keeps the rows in a spool until
/// `complete`.
class FlatOutput : public FileOutput {
 public:
  explicit FlatOutput(OutputFile& file);
  ~FlatOutput() override;

  [[nodiscard]] Traits traits() const final { return {.key_form = Form::json, .value_form = Form::json}; }
  void write(const OutRecord& record) final;
  void complete() final;

 protected:
  /// Called once at the end, unless there are no rows. The columns are in the order in which they were first seen.
  virtual void print(std::span<const std::string> columns, OutputFile& file) = 0;

  /// Calls `take` with every row. Each row has a cell for each column. `print` may call this as often as it needs to.
  void for_each_row(const std::function<void(std::span<const FlatCell>)>& take) const;

 private:
  class Flattener;

  OutputFile& file_;
  std::unique_ptr<Flattener> flattener_;
  Spool spool_;
  // For each column that was seen, its position in the output, or nothing if it is not printed.
  std::vector<std::optional<std::size_t>> places_;
  std::size_t width_ = 0;
};

}  // namespace millrace::detail::files
