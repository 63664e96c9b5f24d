#pragma once

#include <string>

namespace chaos {

class Stage;

// The faults of a cluster. Each needs all replicas in sync, and says which broker it hit and what roles that had.

/// These two leave the broker on its way back.
std::string kill_broker(Stage& stage);
std::string wipe_broker(Stage& stage);

std::string freeze_broker(Stage& stage);
/// One step of a rolling restart, up to the return of the broker's leaders.
std::string restart_one_broker(Stage& stage);
std::string move_leaders(Stage& stage);
std::string move_partitions(Stage& stage);

}  // namespace chaos
