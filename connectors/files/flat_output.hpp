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
  /// A string's content, or the JSON of anything else but null.
  std::string_view text;
};

/// What CSV and tables share: JSON values become rows with dotted columns. The columns are known only after the last
/// record, so the rows wait in a spool.
class FlatOutput : public FileOutput {
 public:
  explicit FlatOutput(OutputFile& file);
  ~FlatOutput() override;

  [[nodiscard]] Traits traits() const final { return {.key_form = Form::json, .value_form = Form::json}; }
  void write(const OutRecord& record) final;
  void complete() final;

 protected:
  /// Called if there is a row at all. The columns are in the order in which they were first seen.
  virtual void print(std::span<const std::string> columns, OutputFile& file) = 0;

  /// For `print`, as often as it needs. Each row has a cell for each column.
  void for_each_row(const std::function<void(std::span<const FlatCell>)>& take) const;

 private:
  class Flattener;

  OutputFile& file_;
  std::unique_ptr<Flattener> flattener_;
  Spool spool_;
  // Where each column that was seen is printed, if it is.
  std::vector<std::optional<std::size_t>> places_;
  std::size_t width_ = 0;
};

}  // namespace millrace::detail::files
