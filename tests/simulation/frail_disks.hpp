#pragma once

#include <functional>

#include "simulation/plants.hpp"

/// Disks in memory that may be found corrupt at any use, and under which a process may die before any write.
class FrailDisks final : public millrace::detail::Disks {
 public:
  explicit FrailDisks(Plant plant) : plant_(plant) {}

  std::unique_ptr<millrace::detail::Disk> open(const std::string& task) override {
    return std::make_unique<FrailDisk>(*this, memory.open(task));
  }

  millrace::detail::MemoryDisks memory;
  std::function<bool()> corrupts;
  /// May throw.
  std::function<void()> before_write;

 private:
  class FrailDisk final : public millrace::detail::Disk {
   public:
    FrailDisk(FrailDisks& owner, std::unique_ptr<Disk> disk) : owner_(owner), disk_(std::move(disk)) {}

    std::optional<std::string> get(std::string_view key) override {
      return as_read(owner_.plant_, key, sound().get(key));
    }
    std::unique_ptr<Cursor> scan(std::string_view prefix, std::string_view from) override {
      return sound().scan(prefix, from);
    }
    std::optional<std::string> last_key(std::string_view prefix) override { return sound().last_key(prefix); }
    void write(const millrace::detail::Changes& changes) override {
      owner_.before_write();
      sound().write(changes);
    }
    std::shared_ptr<const millrace::detail::Snapshot> snapshot() override { return disk_->snapshot(); }
    void flush() override { sound().flush(); }
    [[nodiscard]] bool damaged() const override { return damaged_; }
    void clear() override {
      disk_->clear();
      damaged_ = false;
    }

   private:
    Disk& sound() {
      damaged_ = damaged_ || owner_.corrupts();
      if (damaged_) throw millrace::detail::DiskDamaged("by chance");
      return *disk_;
    }

    FrailDisks& owner_;
    std::unique_ptr<Disk> disk_;
    bool damaged_ = false;
  };

  Plant plant_;
};
