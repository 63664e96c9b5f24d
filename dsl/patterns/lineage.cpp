#include <millrace/dsl/patterns/lineage.hpp>

#include <algorithm>

#include <boost/uuid/name_generator_sha1.hpp>
#include <boost/uuid/namespaces.hpp>
#include <boost/uuid/uuid_io.hpp>

#include <millrace/codec/binary/wire.hpp>

namespace millrace::detail {

std::string derivation_label(const Graph& graph, const std::string& name) {
  std::string label = "derive " + name;
  if (std::ranges::count(graph.nodes, label, &Node::label) > 0)
    throw SetupError("two calls of derive are named '" + name +
                     "', so their events would have the same ids; give each a name of its own");
  return label;
}

// Consumers tell events apart by these ids, so what goes into them may never change.
std::string derived_id(std::string_view node, std::string_view cause_id, std::string_view cause_source,
                       const Origin& origin) {
  std::string name;
  for (const std::string_view part : {node, cause_id, cause_source, origin.branch}) wire::append_bytes(part, name);
  if (cause_id.empty()) {
    wire::append_bytes(origin.topic, name);
    wire::append_signed(origin.partition, name);
    wire::append_signed(origin.offset, name);
  }
  return boost::uuids::to_string(boost::uuids::name_generator_sha1(boost::uuids::ns::oid())(name.data(), name.size()));
}

}  // namespace millrace::detail
