#pragma once

#include <millrace/app/worker/topic_watcher.hpp>
#include <millrace/engine/io/transaction.hpp>

namespace millrace::detail {

/// A transaction that commits only once a `TopicWatcher` has confirmed that the plan lacks no topic.
class WatchedTransaction final : public Transaction {
 public:
  /// Both arguments must outlive this object.
  WatchedTransaction(Transaction& inner, TopicWatcher& watcher) : inner_(inner), watcher_(watcher) {}

  void prepare(std::span<const InputOffset> offsets) override {
    inner_.prepare(offsets);
    watcher_.confirm();
  }

  [[nodiscard]] Group& group() override { return inner_.group(); }
  [[nodiscard]] Changelogs& changelogs() override { return inner_.changelogs(); }
  [[nodiscard]] bool ready() override { return inner_.ready(); }
  void commit() override { inner_.commit(); }
  void abort() override { inner_.abort(); }
  [[nodiscard]] OffsetRange written(const std::string& topic, std::int32_t partition) override {
    return inner_.written(topic, partition);
  }
  [[nodiscard]] std::vector<InputOffset> poll_group_offsets() override { return inner_.poll_group_offsets(); }

 private:
  Transaction& inner_;
  TopicWatcher& watcher_;
};

}  // namespace millrace::detail
