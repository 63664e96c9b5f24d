#pragma once

#include <map>
#include <string>

#include <millrace/connectors/memory/memory_log.hpp>
#include <millrace/dsl/topology.hpp>

// The job whose state the fixtures hold. Like the fixtures, it must never change. A new kind of state needs a new job.

/// The target of the job's effect and of its read model.
struct Outside {
  bool is_away = false;
  std::map<std::string, std::int64_t> rows;
};

/// Has a store of each kind, and both kinds of frame. Outputs whose names start with `rows-` are tables.
millrace::Topology frozen_job(Outside& outside);

/// The same, and a list store and a map store.
millrace::Topology frozen_job_with_collections(Outside& outside);

/// Appends the job's input from `from` to `to`.
void put_input(millrace::detail::MemoryLog& log, int from, int to);
