#include <millrace/app/http/queries.hpp>

#include <algorithm>
#include <future>
#include <set>

#include <fmt/format.h>

#include <millrace/codec/binary/ordered.hpp>
#include <millrace/engine/recovery/replica.hpp>

namespace millrace::detail {

// The state of one query while it is sent to the workers that may have the answer.
class Queries::Search {
 public:
  Search(Queries& queries, const ReadableStore& store, const StoreQuery& question)
      : queries_(queries), store_(store), question_(question) {
    const std::int32_t partitions = queries.partitions_[store.subtopology];
    const std::int32_t first = question.key ? store.likely_partition(question.key->data, partitions) : 0;
    const bool certain = question.key && store.partitioning == ReadableStore::Partitioning::hashed;
    for (std::int32_t step = 0; step < (certain ? 1 : partitions); ++step)
      pending_.push_back((first + step) % partitions);
  }

  [[nodiscard]] bool over() const { return pending_.empty(); }

  void look_here(Urgency urgency) {
    take(answer(queries_.snapshots_, store_, question_, std::exchange(pending_, {}), urgency));
  }

  void ask(const OwnerDirectory::Owners& owners) {
    // The worker with the partition that most likely has the key comes first.
    std::vector<std::pair<std::string, PeerQuery>> calls;
    for (const std::int32_t partition : std::exchange(pending_, {})) {
      const auto owner = owners.find({store_.subtopology, partition});
      if (owner == owners.end() || failed_.contains(owner->second)) {
        pending_.push_back(partition);
        causes_[partition] =
            owner != owners.end() ? failed_.at(owner->second) : "it has not run yet, or its worker has no --http";
        continue;
      }
      auto call = std::ranges::find(calls, owner->second, &decltype(calls)::value_type::first);
      if (call == calls.end()) call = calls.insert(call, {owner->second, {question_, {}}});
      call->second.partitions.push_back(partition);
    }
    std::span rest(calls);
    if (question_.key && !rest.empty()) {
      call_all(rest.first(1));
      rest = rest.subspan(1);
    }
    if (!found()) call_all(rest);
  }

  CombinedResult finish() {
    CombinedResult all{std::move(share_)};
    for (const std::int32_t partition : pending_)
      all.missing[task_name(queries_.plan_.subtopologies()[store_.subtopology], partition)] = causes_[partition];
    if (all.missing.empty() && all.share.holdings.empty() && !all.share.not_retained.empty())
      throw BadQuery(all.share.not_retained);
    if (all.missing.empty() || (!question_.key && all.share.watermark)) return all;
    throw Unavailable(
        fmt::format("task {} cannot be asked: {}", all.missing.begin()->first, all.missing.begin()->second));
  }

 private:
  [[nodiscard]] bool found() const { return question_.key && !share_.holdings.empty(); }

  void take(QueryResult share) {
    if (found()) return;
    std::ranges::copy(std::exchange(share.absent, {}), std::back_inserter(pending_));
    if (question_.key && !share.holdings.empty()) {
      share_ = std::move(share);
      return pending_.clear();
    }
    share_.merge(std::move(share), question_.limit);
  }

  void call_all(std::span<const std::pair<std::string, PeerQuery>> calls) {
    std::vector<std::future<QueryResult>> answers;
    for (const auto& call : calls) {
      answers.push_back(std::async(calls.size() == 1 ? std::launch::deferred : std::launch::async,
                                   [&] { return queries_.peers_.read(call.first, call.second); }));
    }
    for (auto answer = answers.begin(); const auto& [address, asked] : calls) {
      QueryResult share{.absent = asked.partitions};
      std::string cause = fmt::format("it is moving or being restored, and has last run at {}", address);
      try {
        share = answer++->get();
      } catch (const Unavailable& error) {
        cause = failed_[address] = error.what();
      }
      for (const std::int32_t partition : share.absent) causes_[partition] = cause;
      take(std::move(share));
    }
  }

  Queries& queries_;
  const ReadableStore& store_;
  const StoreQuery& question_;
  QueryResult share_{};
  /// The partitions that have yet to answer, and the reason for each.
  std::vector<std::int32_t> pending_;
  std::map<std::int32_t, std::string> causes_;
  /// The error of each worker that has failed during this query, by address.
  std::map<std::string, std::string> failed_;
};

std::optional<Time> CombinedResult::watermark() const {
  const Time time = time_at(share.watermark.value_or(millis(time_before_all)));
  return within_limit(time) ? std::optional(time) : std::nullopt;
}

Queries::Queries(const Plan& plan, const SnapshotRegistry& snapshots, const std::string& token, const PeerTls& tls)
    : plan_(plan), snapshots_(snapshots), stores_(readable_stores(plan)), peers_(plan.app_id(), token, tls) {}

void Queries::open(std::vector<TaskId> tasks, const std::optional<KafkaSettings>& kafka) {
  tasks_ = std::move(tasks);
  partitions_.resize(plan_.subtopologies().size());
  for (const TaskId task : tasks_) ++partitions_[task.subtopology];
  if (kafka) directory_.emplace(*kafka, plan_, tasks_);
  open_ = true;
}

void Queries::forward_to(std::shared_ptr<Queries> successor) {
  const std::scoped_lock lock(successor_mutex_);
  successor_.swap(successor);
}

CombinedResult Queries::ask(const ReadableStore& store, const StoreQuery& question, Urgency urgency) {
  store.check(question);
  for (const std::optional<Bytes>& key : {question.key, question.after, std::optional(question.prefix)}) {
    if (key && key->data.size() > longest_query_key)
      throw BadQuery(fmt::format("a key in a query may have {} bytes at most", longest_query_key));
  }
  if (closed_) throw Error("the service has stopped");
  std::unique_lock lock(successor_mutex_);
  const std::shared_ptr<Queries> successor = successor_;
  lock.unlock();
  if (successor) return successor->ask(find_store(successor->stores_, store.name()), question, urgency);
  if (!open_) throw Unavailable("the worker is starting");
  Search search(*this, store, question);
  search.look_here(urgency);
  if (search.over() || !directory_) return search.finish();
  if (urgency == Urgency::at_once) throw TakesLonger();
  search.ask(*directory_->known());
  if (search.over()) return search.finish();
  // A task may have moved, possibly to this worker. Refresh the owners and try again.
  const std::shared_ptr<const OwnerDirectory::Owners> owners = directory_->fresh();
  search.look_here(urgency);
  search.ask(*owners);
  return search.finish();
}

QueryResult Queries::answer_peer(const PeerQuery& asked, Urgency urgency) const {
  const ReadableStore& store = find_store(stores_, asked.question.store);
  store.check(asked.question);
  try {
    if (asked.question.key) read_ordered(store.keys().layout(), asked.question.key->data, Scratch(store.keys()).get());
  } catch (const Error&) {
    throw BadQuery(fmt::format("the key is none of store '{}'", store.name()));
  }
  if (!open_) throw Unavailable("the worker is starting");
  const std::set<std::int32_t> distinct(asked.partitions.begin(), asked.partitions.end());
  if (distinct.size() < asked.partitions.size()) throw BadQuery("a partition is asked for twice");
  return answer(snapshots_, store, asked.question, asked.partitions, urgency);
}

std::map<std::string, std::variant<WorkerStatus, std::string>> Queries::workers() {
  std::map<std::string, std::future<WorkerStatus>> calls;
  if (open_ && directory_) {
    const std::shared_ptr<const OwnerDirectory::Owners> owners = directory_->known();
    for (const auto& [task, owner] : *owners) {
      if (snapshots_.snapshot_of(task) || calls.contains(owner)) continue;
      calls[owner] = std::async(std::launch::async, [this, address = owner] { return peers_.status(address); });
    }
  }
  std::map<std::string, std::variant<WorkerStatus, std::string>> all;
  for (auto& [address, call] : calls) {
    try {
      all[address] = call.get();
    } catch (const Error& error) {
      all[address] = error.what();
    }
  }
  return all;
}

}  // namespace millrace::detail
