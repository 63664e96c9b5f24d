#include <millrace/app/worker/store_readers.hpp>

#include <millrace/app/http/queries.hpp>
#include <millrace/codec/binary/ordered.hpp>

namespace millrace::detail {

UntypedReader::UntypedReader(Queries& queries, const std::string& store, std::type_index types)
    : queries_(&queries), store_(&find_store(queries.stores(), store, types)) {}

UntypedReader::Outcome UntypedReader::ask(const Query& query, const Visit& visit,
                                          const std::function<void*()>& next) const {
  const Type& keys = store_->keys().layout();
  const auto in_millis = [](std::optional<Time> time) { return time ? std::optional(millis(*time)) : std::nullopt; };
  StoreQuery question{.store = store_->name(),
                      .prefix = store_->prefix_for(query.prefix),
                      .limit = query.limit,
                      .from = in_millis(query.range.from),
                      .to = in_millis(query.range.to),
                      .at = in_millis(query.at)};
  if (query.key != nullptr) append_ordered(keys, query.key, question.key.emplace().data);
  if (query.after != nullptr) append_ordered(keys, query.after, question.after.emplace().data);

  if (question.after) question.after->data.resize(std::min(question.after->data.size(), longest_query_key));

  CombinedResult found = queries_->ask(*store_, question);
  for (const KeyResult& holding : found.share.holdings) {
    const std::optional<Time> next_from = holding.next_from ? std::optional(time_at(*holding.next_from)) : std::nullopt;
    bool begins = true;
    store_->present(question, holding,
                    [&](const Record& record) { visit(record, std::exchange(begins, false), next_from); });
  }
  if (found.share.stopped_at) read_ordered(keys, found.share.stopped_at->data, next());
  return {found.watermark(), std::move(found.missing)};
}

}  // namespace millrace::detail
