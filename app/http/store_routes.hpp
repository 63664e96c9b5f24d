#pragma once

#include <string>
#include <vector>

#include <millrace/app/http/queries.hpp>
#include <millrace/app/http/target.hpp>
#include <millrace/connectors/http/message.hpp>

// The routes that serve stores as JSON. They throw what `Queries::ask` throws.
namespace millrace::detail {

struct StoreListing {
  BOOST_HANA_DEFINE_STRUCT(StoreListing, (std::string, name),
                           // "rows" or "windows".
                           (std::string, kind), (std::string, key), (std::string, holds),
                           // How long closed windows, or old versions of rows, are kept.
                           (std::optional<std::int64_t>, retention_ms));
};

[[nodiscard]] std::vector<StoreListing> list_stores(const Queries& queries);

/// `/stores/{store}/keys/{key}`
[[nodiscard]] http::Response read_key(Queries& queries, const Target& target, Urgency urgency);

/// `/stores/{store}`. With `Urgency::none`, each key has all of its windows, as a report needs.
[[nodiscard]] http::Response read_page(Queries& queries, const Target& target, Urgency urgency);

}  // namespace millrace::detail
