#pragma once

#include "formats/frozen_job.hpp"

// The second job whose state the fixtures hold. It covers what format 2 added. Like the first job, it must never
// change.

/// Keeps a change table's rows, states a meaning, and has windows beyond a repartition that start within their input.
millrace::Topology frozen_changes(Outside& outside);

/// Appends the job's input from `from` to `to`. With the first records, it also sets a late start.
void put_changes(millrace::detail::MemoryLog& log, int from, int to);
