// Besides the parts of a `Processor`, each operator here has one part, 'v', whose key is the record's key:
//
//   a fold        marks: the number of rows, and the expiry time; object: the accumulator or the row
//   a regrouping  object: the row's group and value
//   a rate limit  object: a string, the packed row that is waiting, or empty. The entry lasts as long as its timer
//
// A fold whose accumulator has collections also has the parts in engine/operators/collections/element_store.cpp.
#include <millrace/engine/operators/tables/tables.hpp>

#include <millrace/engine/operators/collections/element_layout.hpp>
#include <millrace/engine/operators/collections/element_store.hpp>
#include <millrace/engine/operators/collections/queried_elements.hpp>
#include <millrace/engine/operators/processors/processor.hpp>
#include <millrace/engine/operators/processors/processor_layout.hpp>

namespace millrace::detail {
namespace {

class Fold final : public Processor {
 public:
  Fold(TaskContext& context, const OperatorNode& node, const TableFold& fold)
      : Processor(context, node, *fold.rows.keys,
                  {{fold.values, fold.takes_rows ? InputSpec::Kind::rows : InputSpec::Kind::records}}),
        fold_(fold),
        ttl_(node.stores.front().retention),
        objects_(open(StoredRows::part, *fold_.rows.objects)),
        elements_(ElementStore::where_needed(context, name(), *fold_.rows.objects, fold_.collections)) {}

 private:
  static constexpr std::size_t rows_mark = 0;
  static constexpr std::size_t expiry_mark = 1;

  void process(const Record& record, int /*input*/) override {
    const std::string_view key = bytes_of(record.key);
    Entry* known = fold_.ignores ? objects_.find(key) : nullptr;
    if (known != nullptr && fold_.ignores(known->object(), record)) return;
    Entry& entry = objects_.update(key);
    const bool existed = entry.marks[rows_mark] > 0;
    fold_.fold(entry.object(), record, entry.marks[rows_mark]);
    if (entry.marks[rows_mark] <= 0) {
      objects_.erase(entry);
      if (existed) outlet().send({record.info, record.key, nullptr});
      return;
    }
    // Most updates only postpone the expiry. The timer then stays where it is, and is set again when it fires.
    const Time expiry = ttl_ ? effective_time() + *ttl_ : time_after_all;
    const Time before = time_at(std::exchange(entry.marks[expiry_mark], millis(expiry)));
    if (ttl_ && (!existed || expiry < before)) set_timer(expiry, key);
    if (elements_) elements_->after_change_with_result(entry);
    const void* const object = elements_ ? elements_->whole(entry) : entry.object();
    if (fold_.rows.send) return fold_.rows.send(outlet(), record.info, record.key, object);
    outlet().send({record.info, record.key, object});
  }

  bool resume_work(std::size_t& effort) override { return elements_ && elements_->erase_dropped(effort); }

  void on_timer(const RecordInfo& info, std::string_view key) override {
    Entry* entry = objects_.find(key);
    if (entry == nullptr || !ttl_) return;
    const Time expiry = time_at(entry->marks[expiry_mark]);
    if (expiry == time_after_all) return;
    if (expiry > info.time) return set_timer(expiry, key);
    if (elements_) elements_->drop(key);
    objects_.erase(*entry);
    outlet().send({info, key_from(key), nullptr});
  }

  TableFold fold_;
  std::optional<Duration> ttl_;
  Store& objects_;
  std::unique_ptr<ElementStore> elements_;
};

class FoldReader final : public RowStoreReader {
 public:
  FoldReader(const StoreDescription& store, const Collections& collections)
      : RowStoreReader(store), collections_(collections) {}

  void read(TaskReader& task, std::string_view key, KeyResult& into) const override {
    RowStoreReader::read(task, key, into);
    if (!into.cells.empty())
      QueriedElements(task, *store_.rows->objects, collections_).complete(key, into.cells.back());
  }

 private:
  void decode(const ResultCell& cell, void* object) const override {
    RowStoreReader::decode(cell, object);
    set_spilled_counts(collections_, cell.spilled, object);
  }

  const Collections& collections_;
};

class FoldDefinition final : public OperatorDefinition {
 public:
  explicit FoldDefinition(TableFold fold) : fold_(std::move(fold)) {}

  [[nodiscard]] std::unique_ptr<Operator> make(TaskContext& context, const OperatorNode& node) const override {
    return std::make_unique<Fold>(context, node, fold_);
  }

  [[nodiscard]] std::shared_ptr<const StoreReader> reader_of(const OperatorNode& /*node*/,
                                                             const StoreDescription& store) const override {
    return fold_.collections.empty() ? nullptr : std::make_shared<FoldReader>(store, fold_.collections);
  }

 private:
  TableFold fold_;
};

class Regroup final : public Processor {
 public:
  Regroup(TaskContext& context, const OperatorNode& node, const Regrouping& regrouping)
      : Processor(context, node, regrouping.keys, {{&regrouping.values, InputSpec::Kind::rows}}),
        regrouping_(regrouping),
        members_(open('v', regrouping.members)),
        next_(regrouping.members) {}

 private:
  void process(const Record& record, int /*input*/) override {
    const std::string_view key = bytes_of(record.key);
    Entry* old = members_.find(key);
    if (record.value == nullptr) {
      if (old == nullptr) return;
      regrouping_.send(outlet(), record.info, old->object(), nullptr);
      return members_.erase(*old);
    }
    regrouping_.assign(record, next_.get());
    const bool stays = old != nullptr && group_of(old->object()) == group_of(next_.get());
    if (old != nullptr && !stays) regrouping_.send(outlet(), record.info, old->object(), nullptr);
    regrouping_.send(outlet(), record.info, stays ? old->object() : nullptr, next_.get());
    regrouping_.members.layout().assign(members_.update(key).object(), next_.get());
  }

  [[nodiscard]] std::string group_of(const void* member) const {
    std::string bytes;
    regrouping_.append_group(member, bytes);
    return bytes;
  }

  Regrouping regrouping_;
  Store& members_;
  Scratch next_;
};

class RateLimit final : public Processor {
 public:
  RateLimit(TaskContext& context, const OperatorNode& node, const ObjectType& keys, const ObjectType& values,
            Duration interval)
      : Processor(context, node, keys, {{&values, InputSpec::Kind::rows}}),
        values_(values),
        interval_(interval),
        waiting_(open('v', object_type<std::string>())),
        row_(values) {}

  // The waiting rows are already results, which the limit only delays. So a backfill sends them at its end.
  void end_input() override { stop_waiting_for_clock(); }

 private:
  void process(const Record& record, int /*input*/) override {
    const std::string_view key = bytes_of(record.key);
    const bool paused = waiting_.find(key) != nullptr;
    auto& waiting = waiting_.update(key).as<std::string>();
    if (paused) return pack(record, values_.layout(), waiting);
    set_wall_timer(now() + interval_, key);
    outlet().send(record);
  }

  void on_wall_timer(const RecordInfo& info, std::string_view key) override {
    Entry& entry = waiting_.update(key);
    const std::string packed = std::exchange(entry.as<std::string>(), {});
    if (packed.empty() || !set_wall_timer(now() + interval_, key)) waiting_.erase(entry);
    if (packed.empty()) return;
    row_.read(packed);
    row_.info.watermark = std::max(row_.info.watermark, info.watermark);
    outlet().send({row_.info, key_from(key), row_.value});
  }

  const ObjectType& values_;
  Duration interval_;
  Store& waiting_;
  Unpacked row_;
};

}  // namespace

Edge add_fold(Graph& graph, Edge input, const TableFold& fold) {
  const Type& key = fold.rows.keys->layout();
  StoreDescription store = describe_store(fold.name, {fold.kind}, key, {fold.stored});
  // The signature may name the type of the result, but the members that are stored are the accumulator's.
  const StoreDescription objects = describe_store(fold.name, {fold.kind}, key, {&fold.rows.objects->layout()});
  store.kinds = objects.kinds;
  add_element_kinds(fold.collections, store.kinds);
  store.aliases = objects.aliases;
  store.rows = fold.rows;
  store.types = fold.types;
  const Edge edge =
      add_processor(graph, fold.kind, {input}, std::move(store), Ordering::on_demand, ResultKeys::same, {});
  graph.operator_at(edge).definition = std::make_shared<FoldDefinition>(fold);
  graph.operator_at(edge).queues = &fold.values->layout();
  if (fold.takes_rows) graph.operator_at(edge).table_inputs = {0};
  return with_layout(graph, edge, {fold.rows.keys, processor_parts() + keyed_parts("v") + element_parts()});
}

void expire_rows(Graph& graph, Edge fold, Duration ttl) {
  check_duration("a time to live", ttl, Duration(1));
  OperatorNode& node = graph.operator_at(fold);
  node.stores.front().retention = ttl;
  node.ordering = Ordering::always;
}

Edge add_regrouping(Graph& graph, Edge input, const Regrouping& regrouping) {
  const Edge edge = add_processor(graph, "regroup", {input},
                                  describe_store(regrouping.name, {"groups", "the groups"}, regrouping.keys.layout(),
                                                 {&regrouping.members.layout()}),
                                  Ordering::on_demand, ResultKeys::changed,
                                  [regrouping](TaskContext& context, const OperatorNode& node) {
                                    return std::make_unique<Regroup>(context, node, regrouping);
                                  });

  graph.operator_at(edge).table_inputs = {0};
  graph.operator_at(edge).queues = &regrouping.values.layout();
  return with_layout(graph, edge, processor_layout(regrouping.keys, "v"));
}

Edge add_rate_limit(Graph& graph, Edge input, const std::string& name, const ObjectType& keys, const ObjectType& values,
                    Duration interval) {
  check_duration("a rate limit's interval", interval, Duration(1));
  const Edge edge = add_processor(
      graph, "limit rate", {input},
      describe_store(name, {"rate-limit", "a rate limit"}, keys.layout(), {&values.layout()}), Ordering::none,
      ResultKeys::same, [&keys, &values, interval](TaskContext& context, const OperatorNode& node) {
        return std::make_unique<RateLimit>(context, node, keys, values, interval);
      });
  graph.operator_at(edge).keeps_values = true;
  return with_layout(graph, edge, processor_layout(keys, "v"));
}

}  // namespace millrace::detail
