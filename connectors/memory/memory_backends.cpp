#include <millrace/connectors/memory/memory_backends.hpp>

namespace millrace::detail {
namespace {

using Entries = MemoryBackends::Entries;

Entries::const_iterator end_of(const Entries& entries, std::string_view prefix) {
  const std::string bound = after_prefix(prefix);
  return bound.empty() ? entries.end() : entries.lower_bound(bound);
}

class MemoryCursor final : public Snapshot::Cursor {
 public:
  MemoryCursor(Entries::const_iterator at, Entries::const_iterator end) : at_(at), end_(end) {}
  [[nodiscard]] bool valid() const override { return at_ != end_; }
  [[nodiscard]] std::string_view key() const override { return at_->first; }
  [[nodiscard]] std::string_view value() const override { return at_->second; }
  void next() override { ++at_; }
  void seek(std::string_view key) override {
    while (at_ != end_ && at_->first < key) ++at_;
  }

 private:
  Entries::const_iterator at_;
  Entries::const_iterator end_;
};

class MemorySnapshot final : public Snapshot {
 public:
  explicit MemorySnapshot(Entries entries) : entries_(std::move(entries)) {}

  [[nodiscard]] std::optional<std::string> get(std::string_view key) const override {
    const auto found = entries_.find(key);
    return found == entries_.end() ? std::nullopt : std::optional(found->second);
  }

  [[nodiscard]] std::unique_ptr<Cursor> scan(std::string_view prefix, std::string_view from) const override {
    const std::string bound = after_prefix(prefix);
    const auto end = end_of(entries_, prefix);
    return std::make_unique<MemoryCursor>(!bound.empty() && from >= bound ? end : entries_.lower_bound(from), end);
  }

  [[nodiscard]] std::uint64_t bytes(std::string_view prefix) const override {
    std::uint64_t sum = 0;
    for (const auto cursor = scan(prefix, prefix); cursor->valid(); cursor->next())
      sum += cursor->key().size() + cursor->value().size();
    return sum;
  }

 private:
  Entries entries_;
};

class MemoryBackend final : public StateBackend {
 public:
  MemoryBackend(MemoryBackends::Contents& contents, std::size_t& reads) : contents_(contents), reads_(reads) {}

  std::optional<std::string> get(std::string_view key) override {
    ++reads_;
    const auto found = contents_.written.find(key);
    return found == contents_.written.end() ? std::nullopt : std::optional(found->second);
  }

  std::unique_ptr<Cursor> scan(std::string_view prefix, std::string_view from) override {
    ++reads_;
    return std::make_unique<MemoryCursor>(contents_.written.lower_bound(from), end_of(contents_.written, prefix));
  }

  std::optional<std::string> last_key(std::string_view prefix) override {
    const auto end = end_of(contents_.written, prefix);
    if (end == contents_.written.begin() || !std::prev(end)->first.starts_with(prefix)) return std::nullopt;
    return std::prev(end)->first;
  }

  std::shared_ptr<const Snapshot> snapshot() override { return std::make_shared<MemorySnapshot>(contents_.written); }

  void write(const Changes& changes) override {
    changes.for_each([&](std::string_view key, std::optional<std::string_view> value) {
      if (value) {
        contents_.written[std::string(key)] = *value;
      } else {
        contents_.written.erase(std::string(key));
      }
    });
  }

  void flush() override { contents_.flushed = contents_.written; }
  void clear() override { contents_ = {}; }

 private:
  MemoryBackends::Contents& contents_;
  std::size_t& reads_;
};

}  // namespace

std::unique_ptr<StateBackend> MemoryBackends::open(const std::string& task) {
  return std::make_unique<MemoryBackend>(tasks_[task], reads_);
}

void MemoryBackends::crash() {
  for (auto& [task, contents] : tasks_) contents.written = contents.flushed;
}

void MemoryBackends::wipe() {
  for (auto& [task, contents] : tasks_) contents = {};
}

}  // namespace millrace::detail
