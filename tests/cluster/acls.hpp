#pragma once

#include <string>
#include <vector>

#include "support/plain_client.hpp"

struct Permission {
  rd_kafka_AclOperation_t operation;
  rd_kafka_ResourceType_t resource;
  std::string name;
  rd_kafka_ResourcePatternType_t pattern = RD_KAFKA_RESOURCE_PATTERN_LITERAL;
};
using Permissions = std::vector<Permission>;

/// Grants and revokes one user's permissions. Each call returns once the broker enforces the change.
class Acls {
 public:
  Acls(const std::string& brokers, const std::string& user);

  void grant(const Permissions& permissions) const;
  void revoke(const Permissions& permissions) const;

 private:
  void change(const Permission& permission, bool allowed) const;

  PlainClient client_;
  std::string principal_;
};
