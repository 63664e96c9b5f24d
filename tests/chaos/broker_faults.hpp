#pragma once

#include <string>

namespace chaos {

class Deployment;

// The faults of a cluster. Each needs all replicas in sync, and says which broker it hit and what roles that had.

/// These three leave the broker on its way back.
std::string kill_broker(Deployment& deployment);
std::string restart_one_broker(Deployment& deployment);
std::string wipe_broker(Deployment& deployment);

std::string freeze_broker(Deployment& deployment);
std::string move_leaders(Deployment& deployment);
std::string move_partitions(Deployment& deployment);

}  // namespace chaos
