#include <millrace/sql/sql.hpp>

#include <millrace/connectors/keyring/keyring.hpp>
#include <millrace/sql/session.hpp>

namespace millrace {

struct Sql::State {
  explicit State(detail::Graph& built, std::function<Keyring()> keyring = nullptr)
      : graph(built), deployment{.keyring = std::move(keyring)}, session(built, deployment) {}

  detail::Graph& graph;
  detail::sql::Deployment deployment;
  detail::sql::Session session;
};

Sql::Sql(Topology& topology) : state_(std::make_unique<State>(topology.mutable_graph())) {}

Sql::Sql(Topology& topology, const Keyring& keys)
    : state_(std::make_unique<State>(topology.mutable_graph(), [keys] { return keys; })) {}

Sql::~Sql() = default;

void Sql::execute(std::string script) { state_->session.execute({"", std::move(script)}); }

void Sql::add_stream(const std::string& name, const detail::Cursor& stream, const detail::Type& values) {
  state_->session.add_stream(name, detail::Cursor{&state_->graph}.edge_of(stream), values);
}

detail::Cursor Sql::add_query(const std::string& name, std::string select, const detail::ObjectType& values) {
  return {&state_->graph, state_->session.add_query(name, std::move(select), values)};
}

void Sql::add_function(const std::string& name, const std::vector<const detail::ObjectType*>& parameters,
                       const detail::ObjectType& result, std::function<void(const void* const*, void*)> call) {
  state_->session.add_function(name, parameters, result, std::move(call));
}

}  // namespace millrace
