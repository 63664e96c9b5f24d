#pragma once

#include <set>
#include <string>

#include <millrace/connectors/elasticsearch/cluster.hpp>

namespace millrace::detail::elasticsearch {

/// Manages a read model's index, its index of versions, and the aliases through which its writers write. A writer is a
/// random name that is never used again, and its alias is `INDEX_writer_NAME`. The methods throw `Error`.
class Indices {
 public:
  /// Throws `SetupError` if no index can have the name.
  Indices(Cluster& cluster, std::string name, Json mappings);

  [[nodiscard]] const std::string& name() const { return name_; }
  /// The index that `name` stood for when the last writer was added. The two differ if `name` is an alias.
  [[nodiscard]] const std::string& concrete() const { return concrete_; }
  [[nodiscard]] const std::string& versions() const { return versions_; }
  [[nodiscard]] std::string alias_of(std::string_view writer) const;

  /// Creates the indices that are missing, and returns a new writer, whose alias exists.
  [[nodiscard]] std::string add_writer();
  /// Removes a writer's alias. The cluster then refuses all documents that this writer sends.
  void fence(const std::string& writer);
  /// Returns false if the writer has been fenced, or if `name` no longer stands for the index that has its alias.
  [[nodiscard]] bool has_writer(const std::string& writer);

  /// Returns true if the index of this name is missing or has no documents.
  [[nodiscard]] bool is_empty(const std::string& index);

 private:
  [[nodiscard]] Answer find_or_create_index();
  /// Adds the alias of a new writer, and returns the writer once all nodes have the alias.
  [[nodiscard]] std::string add_alias();
  [[nodiscard]] Answer remove_alias(const std::string& writer);
  void create(const std::string& index, const Json& definition);

  Cluster& cluster_;
  std::string name_;
  std::string versions_;
  Json mappings_;
  std::string concrete_;
  /// Some of the writers whose aliases are known to be gone.
  std::set<std::string> fenced_;
};

}  // namespace millrace::detail::elasticsearch
