#include "cluster/acls.hpp"

#include <stdexcept>

#include "support/process.hpp"

namespace {

template <class T>
using Owned = std::unique_ptr<T, void (*)(T*)>;

Owned<rd_kafka_event_t> answer_on(rd_kafka_queue_t* queue) {
  Owned<rd_kafka_event_t> event(rd_kafka_queue_poll(queue, -1), &rd_kafka_event_destroy);
  require_success(rd_kafka_event_error(event.get()), "manage ACLs");
  return event;
}

}  // namespace

Acls::Acls(const std::string& brokers, const std::string& user)
    : client_(plain_client(RD_KAFKA_PRODUCER, brokers)), principal_("User:" + user) {}

void Acls::grant(const Permissions& permissions) const {
  for (const Permission& permission : permissions) change(permission, true);
}

void Acls::revoke(const Permissions& permissions) const {
  for (const Permission& permission : permissions) change(permission, false);
}

void Acls::change(const Permission& permission, bool allowed) const {
  const Owned<rd_kafka_queue_t> queue(rd_kafka_queue_new(client_.get()), &rd_kafka_queue_destroy);
  const Owned<rd_kafka_AclBinding_t> binding(
      rd_kafka_AclBinding_new(permission.resource, permission.name.c_str(), permission.pattern, principal_.c_str(), "*",
                              permission.operation, RD_KAFKA_ACL_PERMISSION_TYPE_ALLOW, nullptr, 0),
      &rd_kafka_AclBinding_destroy);
  rd_kafka_AclBinding_t* one = binding.get();
  (allowed ? rd_kafka_CreateAcls : rd_kafka_DeleteAcls)(client_.get(), &one, 1, nullptr, queue.get());
  answer_on(queue.get());

  const auto is_in_force = [&] {
    rd_kafka_DescribeAcls(client_.get(), one, nullptr, queue.get());
    std::size_t count = 0;
    rd_kafka_DescribeAcls_result_acls(rd_kafka_event_DescribeAcls_result(answer_on(queue.get()).get()), &count);
    return (count > 0) == allowed;
  };
  if (!eventually(is_in_force)) throw std::runtime_error("the ACL of " + permission.name + " did not change");
}
