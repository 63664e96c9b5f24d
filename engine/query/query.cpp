#include <millrace/engine/query/query.hpp>

#include <algorithm>
#include <tuple>

namespace millrace::detail {

void QueryResult::merge(QueryResult other, std::int32_t limit) {
  if (!watermark || (other.watermark && other.watermark < watermark)) watermark = other.watermark;
  if (!stopped_at || (other.stopped_at && other.stopped_at->data < stopped_at->data)) stopped_at = other.stopped_at;
  if (not_retained.empty()) not_retained = other.not_retained;
  absent.insert(absent.end(), other.absent.begin(), other.absent.end());
  std::ranges::move(other.holdings, std::back_inserter(holdings));
  std::ranges::sort(holdings, {}, [](const KeyResult& each) { return std::tie(each.key.data, each.partition); });
  if (stopped_at) std::erase_if(holdings, [&](const KeyResult& each) { return each.key.data > stopped_at->data; });
  if (std::ssize(holdings) <= limit) return;
  // A processor may have stored one key in several tasks. A page must include all the results for its last key.
  const Bytes last = holdings[limit - 1].key;
  if (std::erase_if(holdings, [&](const KeyResult& each) { return each.key.data > last.data; }) > 0) stopped_at = last;
}

}  // namespace millrace::detail
