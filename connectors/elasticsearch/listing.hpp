#pragma once

#include <string>
#include <vector>

#include <millrace/connectors/elasticsearch/indices.hpp>
#include <millrace/engine/operators/read_models/destination.hpp>

namespace millrace::detail::elasticsearch {

/// Does `Destination::list`. It scrolls through the index of versions, and fetches the documents by their ids.
[[nodiscard]] std::vector<Destination::ListedRow> list_rows(Cluster& cluster, const Indices& indices,
                                                            std::string& cursor);

}  // namespace millrace::detail::elasticsearch
