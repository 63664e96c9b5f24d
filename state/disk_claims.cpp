#include <millrace/state/disk_claims.hpp>

namespace millrace::detail {

DiskClaims::Claim::Claim(DiskClaims& claims, const std::string& task) : mutex_(claims.mutex_) {
  const std::scoped_lock lock(mutex_);
  queue_ = &claims.queues_[task];
  queue_->push_back(this);
}

DiskClaims::Claim::~Claim() {
  const std::scoped_lock lock(mutex_);
  queue_->remove(this);
}

bool DiskClaims::Claim::granted() const {
  const std::scoped_lock lock(mutex_);
  return queue_->front() == this;
}

bool DiskClaims::Claim::contested() const {
  const std::scoped_lock lock(mutex_);
  return queue_->size() > 1;
}

}  // namespace millrace::detail
