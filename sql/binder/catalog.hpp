#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>

#include <millrace/sql/functions/function.hpp>
#include <millrace/sql/planner/field_use.hpp>
#include <millrace/sql/planner/relation.hpp>

namespace millrace::detail::sql {

/// What the statements so far have declared and set. The members throw `SetupError`.
class Catalog {
 public:
  explicit Catalog(const Deployment& deployment);

  void create_table(const CreateTable& statement);
  void add_table(Table table);
  void add_view(const Name& name, RelationPointer view);
  void set(const Option& option);

  /// Returns the rows of a table or a view. `others` are further names to suggest if there is none.
  [[nodiscard]] RelationPointer find(const Name& name, std::vector<std::string> others = {}) const;
  [[nodiscard]] const Table& table_to_write(const Name& name) const;
  /// Returns the rows of a file. `time_name` may name the column that a window goes by.
  [[nodiscard]] RelationPointer find_file(const Name& path, const std::string& time_name);
  /// Notes that a `*` selects the columns of a file that `find_file` has returned.
  void note_star_over(const std::string& path) { files_.at(path)->is_starred = true; }
  /// Notes which values of those files a query uses whole. This must come before the query is lowered.
  void note_whole_uses(WholeUses uses);

  /// A program's own functions, and those of its keyring.
  Functions functions;
  /// Whether a script so far calls SEAL or UNSEAL. Any value may then be personal, so no function's error quotes one.
  bool is_confidential = false;
  Zone zone = nullptr;
  std::optional<Duration> time_to_live;
  std::optional<Duration> idle_timeout;

 private:
  void check_new(const Name& name) const;
  void check_own_index(const Table& table) const;

  const Deployment& deployment_;
  bool expects_repeated_changes_ = false;
  std::map<std::string, std::shared_ptr<const Table>> tables_;
  std::map<std::string, std::shared_ptr<Table>> files_;
  std::map<std::string, RelationPointer> views_;
};

/// Makes the table that a statement declares.
[[nodiscard]] Table declare_table(const CreateTable& statement, const Catalog& catalog, const Deployment& deployment);

}  // namespace millrace::detail::sql
