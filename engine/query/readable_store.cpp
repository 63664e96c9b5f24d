#include <millrace/engine/query/readable_store.hpp>

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <millrace/codec/binary/ordered.hpp>
#include <millrace/codec/json/json_writer.hpp>
#include <millrace/codec/text/text.hpp>
#include <millrace/engine/io/partitioner.hpp>

namespace millrace::detail {
namespace {

bool is_hash_partitioned(const Graph& graph, const Node& node) {
  if (const auto* repartition = std::get_if<RepartitionNode>(&node.role)) {
    return repartition->use == RepartitionNode::Use::where_needed || repartition->use == RepartitionNode::Use::by_key;
  }
  const OperatorNode* op = node.as_operator();
  return op != nullptr && !op->rekeys && std::ranges::all_of(node.inputs, [&](const Edge& edge) {
           return is_hash_partitioned(graph, graph.nodes[edge.from]);
         });
}

}  // namespace

std::int32_t ReadableStore::likely_partition(std::string_view key, std::int32_t partitions) const {
  if (partitioning != Partitioning::as_produced || partitions == 1) return partition_for(key, partitions);
  const Type& type = keys().layout();
  const Scratch object(keys());
  read_ordered(type, key, object.get());
  if (type.kind == Kind::string) return partition_for(as<std::string>(object.get()), partitions);
  std::string json;
  append_json(type, object.get(), json);
  return partition_for(json, partitions);
}

Bytes ReadableStore::prefix_for(std::string_view text) const {
  if (text.empty()) return {};
  if (std::optional<std::string> bytes = ordered_prefix(keys().layout(), text)) return {*std::move(bytes)};
  throw BadQuery(fmt::format("prefix needs keys that start with a string, and those of store '{}' are {}", name(),
                             signature(keys().layout())));
}

void ReadableStore::check(const StoreQuery& query) const {
  if ((query.from || query.to) && !has_windows())
    throw BadQuery(fmt::format("from and to choose windows, and store '{}' has none", name()));
  if (query.from && query.to && query.from > query.to) throw BadQuery("from is after to");
  if (query.at && has_windows())
    throw BadQuery(fmt::format("store '{}' has windows; choose them with from and to, not with at", name()));
  if (query.at && versions == nullptr) {
    throw BadQuery(
        fmt::format("store '{}' keeps no earlier versions of its rows; give its table a retain(duration)", name()));
  }
  if (query.at && !query.key) throw BadQuery("at needs a key");
  if (!query.key && (query.limit < 1 || query.limit > most_keys))
    throw BadQuery(fmt::format("limit must be from 1 to {}", most_keys));
  for (const std::optional<std::int64_t>& time : {query.from, query.to, query.at}) {
    if (time && !within_limit(time_at(*time))) throw BadQuery("a time is beyond the limit of 2^60 ms");
  }
}

void ReadableStore::present(const StoreQuery& query, const KeyResult& found,
                            const std::function<void(const Record&)>& visit) const {
  Step visitor([&](const Record& record, const Outlet&) { visit(record); });
  Outlet outlet;
  outlet.connect(visitor, 0);
  reader_for(query).present(found, outlet);
}

std::vector<ReadableStore> readable_stores(const Plan& plan) {
  using Partitioning = ReadableStore::Partitioning;
  std::vector<ReadableStore> stores;
  for (std::size_t index = 0; index < plan.subtopologies().size(); ++index) {
    for (const std::size_t node : plan.subtopologies()[index].nodes) {
      const OperatorNode* op = plan.graph().nodes[node].as_operator();
      if (op == nullptr) continue;
      for (const StoreDescription& store : op->stores) {
        std::shared_ptr<const StoreReader> reader = op->definition->reader_of(*op, store);
        if (!reader && store.rows) reader = std::make_shared<RowStoreReader>(store);
        for (ReadableStore& table : stores) {
          if (table.name() != store.versions_of) continue;
          table.versions = &store;
          table.versions_reader = reader;
        }
        if (!reader || store.types == typeid(void)) continue;
        // A node's first store has the keys of the node's records. Any further store belongs to a user's processor,
        // which may choose other keys.
        const Partitioning if_hashed =
            &store == &op->stores.front() ? Partitioning::hashed : Partitioning::likely_hashed;
        stores.push_back(
            {&store, index, node, std::move(reader), nullptr, nullptr,
             is_hash_partitioned(plan.graph(), plan.graph().nodes[node]) ? if_hashed : Partitioning::as_produced});
      }
    }
  }
  return stores;
}

const ReadableStore& find_store(const std::vector<ReadableStore>& stores, std::string_view name) {
  const auto found = std::ranges::find(stores, name, &ReadableStore::name);
  if (found != stores.end()) return *found;
  std::vector<std::string> names;
  std::ranges::transform(stores, std::back_inserter(names), &ReadableStore::name);
  throw UnknownStore(fmt::format("there is no store {} that can be read, as a queue's cannot{}{}", excerpt(name),
                                 names.empty() ? "" : "; those that can are: ", fmt::join(names, ", ")));
}

const ReadableStore& find_store(const std::vector<ReadableStore>& stores, std::string_view name,
                                std::type_index types) {
  const ReadableStore& store = find_store(stores, name);
  if (store.description->types == types) return store;
  if (store.description->types == typeid(OnlyAsJson))
    throw Error(fmt::format("store '{0}' can be read only as JSON; ask a worker with --http for /stores/{0}", name));
  throw Error(fmt::format("store '{}' holds {}; read it with {}<Value, Key>() of those types{}", name,
                          store.description->summary, store.has_windows() ? "windows" : "store",
                          store.description->reading_advice));
}

}  // namespace millrace::detail
