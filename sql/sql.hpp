#pragma once

#include <functional>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include <millrace/dsl/topology.hpp>

// SQL within a C++ program. Link `millrace::sql`.
namespace millrace {

class Keyring;

/// Adds the tables and queries of SQL to a topology, which must outlive this object. The topology does not need this
/// object once it is built. All members throw `SetupError` for a mistake.
class Sql {
 public:
  explicit Sql(Topology& topology);
  /// Gives the queries the functions SEAL and UNSEAL, which use this keyring.
  Sql(Topology& topology, const Keyring& keys);
  ~Sql();

  /// Runs statements such as CREATE TABLE, CREATE VIEW and INSERT INTO.
  void execute(std::string script);

  /// Makes a stream a table. The columns are the members of its values, or else the one column `value`. A further
  /// column, `rowtime`, has the records' event times, and can serve windows and joins.
  template <class K, class V>
  void table(const std::string& name, const Stream<K, V>& stream) {
    add_stream(name, stream.cursor(), detail::type_of<V>());
  }

  /// Returns the rows of a SELECT as a stream without keys. Each member of `V` gets the column of its name. The rows
  /// must never change, as those of a GROUP BY without a window do. The query's stores are named after `name`.
  template <class V>
  [[nodiscard]] Stream<std::string, V> query(const std::string& name, std::string select) {
    return Stream<std::string, V>(add_query(name, std::move(select), detail::object_type<V>()));
  }

  /// Lets later queries call a function. It must have fixed parameter types, and always give the same result for the
  /// same arguments. It may run on several threads at once. If an argument is null, the result is null too, unless the
  /// parameter is a `std::optional`.
  template <class F>
  void function(const std::string& name, F compute) {
    add_typed_function(name, std::function(std::move(compute)));
  }

 private:
  struct State;

  template <class Result, class... Parameters>
  void add_typed_function(const std::string& name, std::function<Result(Parameters...)> compute) {
    const auto call = [compute = std::move(compute)](const void* const* arguments, void* result) {
      [&]<std::size_t... I>(std::index_sequence<I...>) {
        detail::as<std::decay_t<Result>>(result) = compute(detail::as<std::decay_t<Parameters>>(arguments[I])...);
      }(std::index_sequence_for<Parameters...>());
    };
    add_function(name, {&detail::object_type<std::decay_t<Parameters>>()...},
                 detail::object_type<std::decay_t<Result>>(), call);
  }

  void add_stream(const std::string& name, const detail::Cursor& stream, const detail::Type& values);
  detail::Cursor add_query(const std::string& name, std::string select, const detail::ObjectType& values);
  void add_function(const std::string& name, const std::vector<const detail::ObjectType*>& parameters,
                    const detail::ObjectType& result, std::function<void(const void* const*, void*)> call);

  std::unique_ptr<State> state_;
};

}  // namespace millrace
