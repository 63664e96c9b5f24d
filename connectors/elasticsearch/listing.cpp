#include <millrace/connectors/elasticsearch/listing.hpp>

#include <fmt/format.h>

namespace millrace::detail::elasticsearch {
namespace {

// A scroll that is repeated would skip a page, so it is sent only once.
Answer next_claims(Cluster& cluster, const std::string& versions, const std::string& cursor) {
  if (!cursor.empty())
    return cluster.send_once("POST", "/_search/scroll", Json::object({{"scroll", "5m"}, {"scroll_id", cursor}}).dump());
  const std::string path = '/' + http::escaped(versions);
  Answer refreshed = cluster.send("POST", path + "/_refresh");
  if (!refreshed.is_ok()) return refreshed;
  return cluster.send("POST", path + "/_search?scroll=5m&allow_partial_search_results=false",
                      R"({"size":500,"sort":["_doc"]})");
}

}  // namespace

std::vector<Destination::ListedRow> list_rows(Cluster& cluster, const Indices& indices, std::string& cursor) {
  const std::string doing = fmt::format("list index '{}'", indices.name());
  const Answer page = next_claims(cluster, indices.versions(), cursor);
  if (cursor.empty() && page.text("error.type") == "index_not_found_exception") return {};
  if (!page.is_ok() || page.body["_shards.failed"].as_integer() > 0) fail(doing, page);
  cursor = page.text("_scroll_id");
  const std::span<const Json> claims = page.body["hits.hits"].elements();
  if (claims.empty()) {
    cluster.send("DELETE", "/_search/scroll/" + http::escaped(std::exchange(cursor, {})));
    return {};
  }
  std::vector<Json> ids;
  for (const Json& claim : claims) ids.push_back(claim["_id"]);
  const Answer found = cluster.send("POST", '/' + http::escaped(indices.name()) + "/_mget",
                                    Json::object({{"ids", Json::array(std::move(ids))}}).dump());
  if (!found.is_ok()) fail(doing, found);
  std::vector<Destination::ListedRow> rows;
  for (std::size_t at = 0; const Json& claim : claims) {
    const Json& document = found.body["docs"][at++];
    if (document.find("found") == nullptr) fail(doing, {503, document});
    if (!document["found"].as_bool()) continue;
    Destination::ListedRow& row =
        rows.emplace_back(claim["_id"].as_string(), document["_source"].dump(), claim["_source.version"].as_integer());
    if (claim.find("_source.application") == nullptr) continue;
    row.time = time_at(claim["_source.time"].as_integer());
    row.application = claim["_source.application"].as_string();
  }
  return rows;
}

}  // namespace millrace::detail::elasticsearch
