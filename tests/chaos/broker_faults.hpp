#pragma once

#include <string>

namespace chaos {

class Stage;

// The faults of a cluster. Each needs all replicas in sync, and says which broker it hit and what roles that had.

/// These three leave the broker on its way back.
std::string kill_broker(Stage& stage);
std::string restart_one_broker(Stage& stage);
std::string wipe_broker(Stage& stage);

std::string freeze_broker(Stage& stage);
std::string move_leaders(Stage& stage);
std::string move_partitions(Stage& stage);

}  // namespace chaos
