#pragma once

#include <memory>
#include <string>
#include <vector>

#include <millrace/dsl/grouped.hpp>
#include <millrace/dsl/grouped_table.hpp>
#include <millrace/dsl/patterns/change_table.hpp>
#include <millrace/dsl/processor.hpp>
#include <millrace/engine/metrics/metrics.hpp>

namespace millrace {

/// Describes what a program computes: the topics that it reads, its operators, and the topics that it writes. Building
/// a topology runs nothing. To run it, pass it to `millrace::main`.
///
/// Copies share one topology. Its streams and tables do not own it, and must not be used after the last copy has been
/// destroyed. Build a topology on one thread. The functions that build it throw `SetupError` for a mistake.
class Topology {
 public:
  /// Reads a topic as a stream with values `V` and keys `K`. If `V` is a `std::optional`, a null value is read as an
  /// empty one. Otherwise a record with a null value is counted and skipped.
  template <class V, class K = std::string>
  [[nodiscard]] Stream<K, V> stream(const std::string& topic, SourceOptions<V, K> options = {}) {
    return stream(topics({topic}), std::move(options));
  }

  /// Reads several topics as one stream. Choose them with `topics(...)` or `topics_matching(...)`.
  template <class V, class K = std::string>
  [[nodiscard]] Stream<K, V> stream(const TopicChoice& topics, SourceOptions<V, K> options = {}) {
    const bool in_order =
        topics.names.size() == 1 && !topics.is_pattern && (!options.key || options.partitioned_by_key);
    return Stream<K, V>(
        {graph_.get(), detail::add_source(*graph_, topics, std::move(options), Kind::stream), {in_order, true}});
  }

  /// Reads a topic as a table of each key's last value. A null value deletes the row.
  template <class V, class K = std::string>
  [[nodiscard]] Table<K, V> table(const std::string& topic, SourceOptions<V, K> options = {}) {
    return Table<K, V>(rows(topic, std::move(options), Kind::table));
  }

  /// Reads a Debezium topic as a table of the database's rows. To get the changes themselves, read a
  /// `stream<Change<Row>>`.
  template <class Row, class K = std::string>
  [[nodiscard]] Table<K, Row> change_table(const std::string& topic, const ChangeTableOptions<Row, K>& options = {}) {
    return Table<K, Row>(detail::add_change_table(*graph_, topic, options));
  }

  /// Reads a topic as a table without event time, which a stream can join by key. See `ReferenceTable`.
  template <class V, class K = std::string>
  [[nodiscard]] ReferenceTable<K, V> reference_table(const std::string& topic, SourceOptions<V, K> options = {}) {
    return ReferenceTable<K, V>(rows(topic, std::move(options), Kind::reference_table));
  }

  /// Reads a topic as a table without event time, of which every worker has all rows. See `GlobalTable`.
  template <class V, class K = std::string>
  [[nodiscard]] GlobalTable<K, V> global_table(const std::string& topic, SourceOptions<V, K> options = {}) {
    return GlobalTable<K, V>(rows(topic, std::move(options), Kind::reference_table));
  }

  /// Declares something that the contents of stores depend on, but that millrace cannot see. Examples are the field by
  /// which a callback groups, and the version of a formula.
  ///
  /// The `text` is saved with the state. `check` and `run` refuse state that was built under a different `text` for
  /// this `name`. The declaration applies to the named `stores`, or to all stores if none is named.
  void meaning(std::string name, std::string text, std::vector<std::string> stores = {}) {
    graph_->meanings.push_back({std::move(name), std::move(text), std::move(stores)});
  }

  /// Returns the registry in which the program declares its own metrics.
  [[nodiscard]] const Metrics& metrics() const { return metrics_; }

  /// For the library's own use.
  [[nodiscard]] const detail::Graph& graph() const { return *graph_; }
  [[nodiscard]] detail::Graph& mutable_graph() { return *graph_; }

 private:
  using Kind = detail::SourceNode::Kind;

  template <class V, class K>
  detail::Cursor rows(const std::string& topic, SourceOptions<V, K> options, Kind kind) {
    return {graph_.get(), detail::add_source(*graph_, topics({topic}), std::move(options), kind), {true, true}};
  }
  std::shared_ptr<detail::Graph> graph_ = std::make_shared<detail::Graph>();
  Metrics metrics_;
};

}  // namespace millrace
