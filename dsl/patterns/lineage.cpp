#include <millrace/dsl/patterns/lineage.hpp>

#include <boost/uuid/name_generator_sha1.hpp>
#include <boost/uuid/namespaces.hpp>
#include <boost/uuid/uuid_io.hpp>

#include <millrace/codec/wire.hpp>

namespace millrace::detail {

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
