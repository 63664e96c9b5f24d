#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include <millrace/engine/operators/read_models/destination.hpp>

// Link millrace::elasticsearch.
namespace millrace {

struct ElasticsearchOptions {
  /// The URLs of one cluster's nodes, such as `https://search:9200`. If one does not answer, the next is used.
  std::vector<std::string> hosts;
  /// An index, or an alias of one index. It and the hidden index `INDEX_versions` are created if they are missing.
  std::string index;
  /// For basic authentication.
  std::string user;
  std::string password;
  /// An API key in its `encoded` form, in place of a user.
  std::string api_key;
  /// PEM files for TLS: the certificate authorities to trust in place of the usual ones, and the client's certificate
  /// with its key.
  std::string ca_file;
  std::string certificate_file;
  /// The ASCII punctuation that joins the members of a struct key in a document's id.
  std::string key_delimiter = "_";
  /// The most bytes in one request. A larger document is sent alone.
  std::size_t max_request_bytes = std::size_t{2} << 20;
};

/// A read model for `into` that stores each row as a document in Elasticsearch or OpenSearch.
[[nodiscard]] AnyReadModel elasticsearch_index(const ElasticsearchOptions& options);

}  // namespace millrace
