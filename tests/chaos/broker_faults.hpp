#pragma once

#include <string>

namespace chaos {

class Deployment;

// The faults that hit a cluster of brokers. Each needs all replicas to be in sync beforehand. Each returns a
// description of what it hit, such as the broker and its roles.

/// These three return while the broker is still starting again.
std::string kill_broker(Deployment& deployment);
std::string restart_one_broker(Deployment& deployment);
std::string wipe_broker(Deployment& deployment);

std::string freeze_broker(Deployment& deployment);
std::string move_leaders(Deployment& deployment);
std::string move_partitions(Deployment& deployment);

}  // namespace chaos
