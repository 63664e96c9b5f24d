#pragma once

#include "formats/frozen_job.hpp"

/// Looks up the values of the topic `orders` in the global table `titles`, and writes them to `titled`. Up to format 5,
/// each task stored a copy of such a table.
millrace::Topology frozen_global_join(Outside& outside);

/// Writes to two partitions. Every product has its title from the start, and later rows repeat those titles.
void put_lookups(millrace::detail::MemoryLog& log, int from, int to);
