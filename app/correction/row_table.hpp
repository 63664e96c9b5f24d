#pragma once

#include <functional>
#include <map>
#include <memory>

#include <millrace/app/correction/output_row.hpp>
#include <millrace/state/state_backend.hpp>

namespace millrace::detail {

/// Holds rows by their ids. An output may be larger than memory, so the rows go to a temporary database.
class RowTable {
 public:
  /// The backends must outlive this object.
  explicit RowTable(StateBackends& backends);

  void put(const OutputRow& row);
  void erase(const std::string& id);
  [[nodiscard]] std::optional<OutputRow> find(const std::string& id);
  /// Visits the rows in the order of their ids. `visit` must not change the table.
  void for_each(const std::function<void(OutputRow)>& visit);

 private:
  void buffer(const std::string& id, std::optional<std::string> packed);
  void write_buffered();

  std::unique_ptr<StateBackend> backend_;
  std::map<std::string, std::optional<std::string>> buffered_;
  std::size_t buffered_bytes_ = 0;
};

}  // namespace millrace::detail
