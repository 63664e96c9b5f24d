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

/// What a program computes. Building one runs nothing: hand it to `millrace::main`. Copies share one topology. Its
/// streams and tables do not own it, and must not be used once the last copy has gone. Build it on one thread. What
/// builds throws `SetupError`.
class Topology {
 public:
  /// The records of a topic, with values `V` and keys `K`. A null value is an empty `V` if that is an optional, and is
  /// otherwise counted and passed over.
  template <class V, class K = std::string>
  [[nodiscard]] Stream<K, V> stream(const std::string& topic, SourceOptions<V, K> options = {}) {
    return stream(topics({topic}), std::move(options));
  }

  /// The same for `topics(...)` or `topics_matching(...)`.
  template <class V, class K = std::string>
  [[nodiscard]] Stream<K, V> stream(const TopicChoice& topics, SourceOptions<V, K> options = {}) {
    const bool in_order =
        topics.names.size() == 1 && !topics.is_pattern && (!options.key || options.partitioned_by_key);
    return Stream<K, V>(
        {graph_.get(), detail::add_source(*graph_, topics, std::move(options), Kind::stream), {in_order, true}});
  }

  /// The last value of each key in a topic. A null value deletes the row.
  template <class V, class K = std::string>
  [[nodiscard]] Table<K, V> table(const std::string& topic, SourceOptions<V, K> options = {}) {
    return Table<K, V>(rows(topic, std::move(options), Kind::table));
  }

  /// The rows of a database's table, from its Debezium topic. For the changes themselves, read a `stream<Change<Row>>`.
  template <class Row, class K = std::string>
  [[nodiscard]] Table<K, Row> change_table(const std::string& topic, const ChangeTableOptions<Row, K>& options = {}) {
    return Table<K, Row>(detail::add_change_table(*graph_, topic, options));
  }

  template <class V, class K = std::string>
  [[nodiscard]] ReferenceTable<K, V> reference_table(const std::string& topic, SourceOptions<V, K> options = {}) {
    return ReferenceTable<K, V>(rows(topic, std::move(options), Kind::reference_table));
  }

  template <class V, class K = std::string>
  [[nodiscard]] GlobalTable<K, V> global_table(const std::string& topic, SourceOptions<V, K> options = {}) {
    return GlobalTable<K, V>(rows(topic, std::move(options), Kind::reference_table));
  }

  /// States something on which the contents of stores depend, and which millrace cannot see: the field that a callback
  /// groups by, say, or the version of a formula. It is kept with the state, and `check` and `run` refuse state that
  /// was built under another `text` for this `name`. It holds for the named `stores`, or else for all.
  void meaning(std::string name, std::string text, std::vector<std::string> stores = {}) {
    graph_->meanings.push_back({std::move(name), std::move(text), std::move(stores)});
  }

  /// Where the program declares metrics of its own.
  [[nodiscard]] const Metrics& metrics() const { return metrics_; }

  /// For the engine.
  [[nodiscard]] const detail::Graph& graph() const { return *graph_; }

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
