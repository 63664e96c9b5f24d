#pragma once

#include <functional>

#include "simulation/plants.hpp"

/// In-memory state backends with faults. Any use may find the disk corrupt, and the process may die before any write.
class FailingBackends final : public millrace::detail::StateBackends {
 public:
  explicit FailingBackends(Plant plant) : plant_(plant) {}

  std::unique_ptr<millrace::detail::StateBackend> open(const std::string& task) override {
    return std::make_unique<FailingBackend>(*this, memory.open(task));
  }

  millrace::detail::MemoryBackends memory;
  std::function<bool()> corrupts;
  /// Is called before each write, and may throw to simulate a crash.
  std::function<void()> before_write;

 private:
  class FailingBackend final : public millrace::detail::StateBackend {
   public:
    FailingBackend(FailingBackends& owner, std::unique_ptr<StateBackend> backend)
        : owner_(owner), backend_(std::move(backend)) {}

    std::optional<std::string> get(std::string_view key) override {
      return as_read(owner_.plant_, key, backend_or_throw().get(key));
    }
    std::unique_ptr<Cursor> scan(std::string_view prefix, std::string_view from) override {
      return backend_or_throw().scan(prefix, from);
    }
    std::optional<std::string> last_key(std::string_view prefix) override {
      return backend_or_throw().last_key(prefix);
    }
    void write(const millrace::detail::Changes& changes) override {
      owner_.before_write();
      backend_or_throw().write(changes);
    }
    std::shared_ptr<const millrace::detail::Snapshot> snapshot() override { return backend_->snapshot(); }
    void flush() override { backend_or_throw().flush(); }
    [[nodiscard]] bool damaged() const override { return damaged_; }
    void clear() override {
      backend_->clear();
      damaged_ = false;
    }

   private:
    StateBackend& backend_or_throw() {
      damaged_ = damaged_ || owner_.corrupts();
      if (damaged_) throw millrace::detail::CorruptState("by chance");
      return *backend_;
    }

    FailingBackends& owner_;
    std::unique_ptr<StateBackend> backend_;
    bool damaged_ = false;
  };

  Plant plant_;
};
