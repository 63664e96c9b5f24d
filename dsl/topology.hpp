#pragma once

#include <memory>
#include <string>

#include <millrace/dsl/source.hpp>
#include <millrace/dsl/stream.hpp>
#include <millrace/dsl/windowed.hpp>

namespace millrace {

/// What a program computes. Building one runs nothing: hand it to `millrace::main`.
class Topology {
 public:
  /// The records of a topic, with values `V` and keys `K`. A null value is an empty `V` if that is an optional, and is
  /// otherwise counted and passed over.
  template <class V, class K = std::string>
  [[nodiscard]] Stream<K, V> stream(const std::string& topic, SourceOptions<V, K> options = {}) {
    const bool partitioned = !options.key || options.partitioned_by_key;
    return Stream<K, V>({graph_, detail::add_source(*graph_, topic, std::move(options)), partitioned});
  }

  /// For the engine.
  [[nodiscard]] const detail::Graph& graph() const { return *graph_; }

 private:
  std::shared_ptr<detail::Graph> graph_ = std::make_shared<detail::Graph>();
};

}  // namespace millrace
