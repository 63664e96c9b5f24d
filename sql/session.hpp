#pragma once

#include <deque>
#include <functional>
#include <string>

#include <millrace/sql/binder/catalog.hpp>
#include <millrace/sql/lowering/lowering.hpp>

namespace millrace::detail::sql {

/// The name of the topic to which a SELECT without INSERT writes.
inline constexpr const char* result_topic = "result";

/// Runs statements, which declare tables and add queries to a graph. The members throw `SetupError`.
class Session {
 public:
  /// The graph and the deployment must outlive it.
  Session(Graph& graph, Deployment& deployment) : catalog_(deployment), job_{graph, deployment} {}

  void execute(Script script);

  /// Whether any statement has written to a table, and whether one of those was a SELECT without INSERT.
  [[nodiscard]] bool has_outputs() const { return has_outputs_; }
  [[nodiscard]] bool has_bare_select() const { return has_bare_select_; }

  /// What the DESCRIBE statements have to say.
  [[nodiscard]] const std::string& description() const { return description_; }

  // For C++ programs. The types are those of their values.

  /// Makes a table of the records at an edge.
  void add_stream(const std::string& name, Edge records, const Type& values);
  /// Adds a query, and returns the edge whose records have its rows as `values`, and an empty string as their key.
  Edge add_query(const std::string& name, std::string text, const ObjectType& values);
  /// `call` gets pointers to the arguments, and one to the place of the result.
  using NativeFunction = std::function<void(const void* const* arguments, void* result)>;
  void add_function(const std::string& name, const std::vector<const ObjectType*>& parameters, const ObjectType& result,
                    NativeFunction call);

 private:
  const Script& keep(Script script) { return scripts_.emplace_back(std::move(script)); }
  /// Keeps a script of SQL, and notes in the catalog whether it calls SEAL or UNSEAL.
  const Script& keep_sql(Script script);
  void insert(const Insert& statement);
  void select(const Query& query);
  void describe(const Describe& statement);

  std::deque<Script> scripts_;
  Catalog catalog_;
  Job job_;
  std::string description_;
  bool has_outputs_ = false;
  bool has_bare_select_ = false;
};

/// Returns a value that a query gives for a column of this type. Throws `SetupError` at that place if it does not fit.
[[nodiscard]] Expr assigned_to(const TableColumn& column, const Expr& value, Position at, Zone zone);

}  // namespace millrace::detail::sql
