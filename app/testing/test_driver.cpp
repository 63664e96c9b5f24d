#include <millrace/app/testing/test_driver.hpp>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <millrace/app/testing/test_rig.hpp>
#include <millrace/codec/text/text.hpp>
#include <millrace/engine/dead_letter/listing.hpp>
#include <millrace/engine/io/partitioner.hpp>
#include <millrace/engine/planner/plan.hpp>
#include <millrace/engine/query/task_reader.hpp>

namespace millrace {
namespace {

const detail::SourceNode& source_of(const detail::Plan& plan, const std::string& topic) {
  for (const detail::SourceNode* source : plan.graph().sources()) {
    if (source->topic == topic) return *source;
  }
  throw Error(fmt::format("the topology does not read '{}', but: {}", topic, fmt::join(plan.source_topics(), ", ")));
}

bool holds_updates(const detail::Plan& plan, const std::string& topic) {
  return std::ranges::any_of(plan.graph().operators(), [&](const detail::OperatorNode* op) {
    return op->sink && op->sink->topic == topic && op->sink->updates;
  });
}

}  // namespace

TestDriver::TestDriver(const Topology& topology, const TestOptions& options)
    : rig_(std::make_unique<detail::TestRig>(topology.graph(), options)) {}

TestDriver::~TestDriver() = default;

void TestDriver::check_input(const std::string& topic, std::type_index types) const {
  if (source_of(rig_->plan(), topic).types == types) return;
  throw Error(
      fmt::format("the source '{}' has other types; call input<Value, Key>() with the types that the topology uses. "
                  "The value of a change_table<Row> is a Change<Row>",
                  topic));
}

void TestDriver::pipe(const std::string& topic, const void* key, const void* value, const Piped& rest) {
  const detail::SourceNode& source = source_of(rig_->plan(), topic);
  std::optional<std::string> key_bytes;
  std::optional<std::string> value_bytes;
  if (key != nullptr) source.write_key(key, key_bytes.emplace());
  if (value != nullptr) source.write_value(value, value_bytes.emplace());
  pipe_bytes(topic, std::move(key_bytes), std::move(value_bytes), rest);
}

void TestDriver::pipe_bytes(const std::string& topic, std::optional<std::string> key, std::optional<std::string> value,
                            const Piped& rest) {
  const detail::SourceNode& source = source_of(rig_->plan(), topic);
  const bool dates_itself = source.time_from_payload && value;
  if (ended_) throw Error("nothing can be piped after end_input()");
  const std::int32_t partitions = rig_->log().input(topic).traits().partitions;
  const bool goes_anywhere =
      !key && source.kind == detail::SourceNode::Kind::stream && source.keys != detail::SourceNode::Keys::promised;
  const std::int32_t partition = rest.partition.value_or(
      goes_anywhere ? keyless_++ % partitions : detail::partition_for(key.value_or(""), partitions));
  if (partition < 0 || partition >= partitions) {
    throw Error(
        fmt::format("topic '{}' has no partition {}; set .partitions in the driver's options", topic, partition));
  }
  if (key && !source.copartitioned.empty() && !source.trusts_partitions) {
    const std::int32_t first =
        partition_of_key_.try_emplace({source.copartitioned.front(), *key}, partition).first->second;
    if (first != partition) {
      throw Error(fmt::format(
          "the key {} goes to partition {} of topic '{}', but has been piped to partition {} before, so its records "
          "would never meet. Keep each key on one partition, or call repartition() on the stream",
          detail::excerpt(*key), partition, topic, first));
    }
  }
  const std::optional<Time> timestamp = rest.time || dates_itself ? rest.time : rig_->now();
  rig_->log().append(topic, {std::move(key), std::move(value), timestamp, rest.headers, partition});
  rig_->take_random_steps();
}

void TestDriver::advance_watermark(Time time) {
  for (const std::string& topic : rig_->plan().source_topics()) advance_watermark(topic, time);
}

void TestDriver::advance_watermark(const std::string& topic, Time time) {
  if (source_of(rig_->plan(), topic).kind == detail::SourceNode::Kind::reference_table) return;
  if (!detail::within_limit(time) && !ended_)
    throw Error("a watermark beyond 2^60 ms is refused; for the end of time, use end_input()");
  for (std::int32_t partition = 0; partition < rig_->log().input(topic).traits().partitions; ++partition) {
    rig_->log().append(topic, {.partition = partition, .watermark = time});
  }
}

void TestDriver::end_input() {
  ended_ = true;
  advance_watermark(detail::time_after_all);
  rig_->run_until_idle();
}

void TestDriver::advance_clock(Duration by) {
  detail::check_duration("the clock's advance", by);
  rig_->run_until_idle();
  rig_->move_clock(by);
  rig_->run_until_idle();
}

void TestDriver::restart(Disk disk) {
  rig_->run_until_idle();
  rig_->crash(disk == Disk::lost);
  rig_->run_until_idle();
}

std::size_t TestDriver::resend_dead_letters() {
  rig_->run_until_idle();
  const std::size_t sent = detail::resend_waiting(rig_->plan(), rig_->log().whole(), rig_->log());
  rig_->run_until_idle();
  return sent;
}

void TestDriver::expect_same(const std::string& store, const detail::Type& type, const void* found,
                             const void* wanted) {
  std::string found_text = found == nullptr ? "no row, though events may be waiting for the watermark" : "";
  std::string wanted_text;
  if (found != nullptr) detail::append_json(type, found, found_text);
  detail::append_json(type, wanted, wanted_text);
  if (found_text != wanted_text)
    throw Error(fmt::format("store '{}' should have\n  {}\nbut has\n  {}", store, wanted_text, found_text));
}

std::vector<TestDriver::RawRecord> TestDriver::read_bytes(const std::string& topic, bool only_new) {
  rig_->run_until_idle();
  std::vector<RawRecord> records;
  if (!rig_->log().has(topic)) {
    if (rig_->plan().chooses_topics()) return records;
    throw Error(fmt::format("the topology does not write '{}'. It writes: {}", topic,
                            fmt::join(rig_->plan().sink_topics(), ", ")));
  }
  for (detail::MemoryLog::Stored& stored : rig_->log().records(topic)) {
    if (only_new) {
      std::int64_t& next = unread_[{topic, stored.partition}];
      if (stored.offset < next) continue;
      next = stored.offset + 1;
    }
    records.push_back({std::move(stored.key), std::move(stored.value), stored.timestamp, stored.partition,
                       std::move(stored.headers)});
  }
  return records;
}

void TestDriver::list(const std::string& store, std::type_index types,
                      const std::function<void(const detail::Record&)>& visit) {
  const std::vector<detail::ReadableStore> stores = detail::readable_stores(rig_->plan());
  const detail::ReadableStore& readable = detail::find_store(stores, store, types);
  rig_->for_each_task(rig_->plan().subtopologies()[readable.subtopology], [&](const detail::TaskSnapshot& view) {
    detail::StoreQuery all{};
    for (const std::string& key : detail::TaskReader(readable, view, all, detail::Urgency::none).keys(SIZE_MAX)) {
      do {
        const detail::KeyResult holding = detail::TaskReader(readable, view, all, detail::Urgency::none).read(key);
        readable.present(all, holding, visit);
        all.from = holding.next_from;
      } while (all.from);
    }
  });
}

std::vector<std::string> TestDriver::warnings() {
  rig_->run_until_idle();
  return rig_->warnings();
}

// Ends the input, and returns one line for each result, sorted. For a topic of updates, only each key's last value
// counts.
std::vector<std::string> TestDriver::outcome() {
  end_input();
  std::vector<std::string> lines;
  for (const std::string& topic : rig_->log().topics()) {
    if (detail::is_internal_topic(topic) && topic.starts_with(rig_->plan().app_id())) continue;
    const bool updates = holds_updates(rig_->plan(), topic);
    std::map<std::optional<std::string>, std::string> latest;
    for (const detail::MemoryLog::Stored& record : rig_->log().records(topic)) {
      const std::string line =
          fmt::format("topic '{}', key {}: {}", topic, record.key.value_or("null"), record.value.value_or("null"));
      if (!updates) {
        lines.push_back(line);
      } else if (record.value) {
        latest[record.key] = line;
      } else {
        latest.erase(record.key);
      }
    }
    for (auto& [key, line] : latest) lines.push_back(std::move(line));
  }
  std::ranges::sort(lines);
  return lines;
}

std::string find_difference(const Topology& topology, const std::function<void(TestDriver&)>& script,
                            TestOptions options, int seeds) {
  if (seeds < 1) throw Error("find_difference needs at least one seed");
  const auto outcome = [&](std::optional<std::uint64_t> seed) {
    options.seed = seed;
    options.crashes = true;
    TestDriver driver(topology, options);
    script(driver);
    return driver.outcome();
  };
  const std::uint64_t first = options.seed.value_or(1);
  const std::vector<std::string> baseline = outcome(std::nullopt);
  for (std::uint64_t seed = first; seed < first + seeds; ++seed) {
    const std::vector<std::string> found = outcome(seed);
    if (found == baseline) continue;
    std::vector<std::string> missing;
    std::vector<std::string> extra;
    std::ranges::set_difference(baseline, found, std::back_inserter(missing));
    std::ranges::set_difference(found, baseline, std::back_inserter(extra));
    std::string report = fmt::format("with {{.seed = {}, .crashes = true}}, {} results are missing and {} are new",
                                     seed, missing.size(), extra.size());
    if (!missing.empty()) report += "\n  missing: " + missing.front();
    if (!extra.empty()) report += "\n  new: " + extra.front();
    return report;
  }
  return {};
}

}  // namespace millrace
