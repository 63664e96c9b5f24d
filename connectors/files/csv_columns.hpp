#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <millrace/codec/payload.hpp>
#include <millrace/codec/text/text_rules.hpp>
#include <millrace/connectors/files/folders.hpp>
#include <millrace/core/batch_memory.hpp>

namespace millrace::detail::files {

/// Turns the cells of a CSV file into the rows that a codec gets. It empties the cells that hold a word of `--null`,
/// and adds the columns of `--join-columns` and of the file's folders.
class CsvColumns {
 public:
  /// The rules must outlive it. Throws `SetupError` if a value of `--join-columns` has the wrong form.
  CsvColumns(const TextRules& rules, std::vector<FolderColumn> from_folders);

  /// Returns the columns that the file itself must have so that its rows have the `wanted` ones.
  [[nodiscard]] std::vector<std::string> needed_for(std::span<const std::string> wanted) const;

  /// Call it once, before `row_of`. Throws `Error`, with a message that lacks the place, if a column to join is
  /// missing.
  void set_header(const std::vector<std::string>& header);

  /// `cells` has one for each column of the header.
  [[nodiscard]] const CsvRow* row_of(std::span<const std::string_view> cells, BatchMemory& memory) const;

 private:
  struct Joined {
    std::string name;
    std::vector<std::string> parts;
    /// The places in a row of the column and of its parts.
    std::size_t place = 0;
    std::vector<std::size_t> part_places;
  };

  const TextRules& rules_;
  std::vector<Joined> joined_;
  std::vector<FolderColumn> from_folders_;
  std::vector<std::string> columns_;
};

}  // namespace millrace::detail::files
