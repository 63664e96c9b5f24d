#pragma once

#include <list>
#include <map>
#include <mutex>
#include <string>

namespace millrace::detail {

/// Lets the threads of one process take turns at each task's disk, in the order in which they asked.
class DiskClaims {
 public:
  /// A place in the queue for one disk. Close the disk before this goes.
  class Claim {
   public:
    Claim(DiskClaims& claims, const std::string& task);
    Claim(const Claim&) = delete;
    Claim& operator=(const Claim&) = delete;
    ~Claim();

    /// Whether the disk may now be opened.
    [[nodiscard]] bool granted() const;
    /// Whether anyone else has the disk or waits for it.
    [[nodiscard]] bool contested() const;

   private:
    std::mutex& mutex_;
    std::list<const Claim*>* queue_;
  };

 private:
  std::mutex mutex_;
  std::map<std::string, std::list<const Claim*>> queues_;
};

}  // namespace millrace::detail
