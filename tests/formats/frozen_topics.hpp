#pragma once

#include <filesystem>
#include <functional>

#include <millrace/connectors/memory/memory_log.hpp>

// Topics in a file of JSON Lines, with their ids and offsets. Each has one partition.

void save_topics(millrace::detail::MemoryLog& log, const std::filesystem::path& path);

/// May change a record. If it returns false, the record is left out, and its offset stays used.
using Alteration = std::function<bool(const std::string& topic, millrace::detail::MemoryLog::Stored& record)>;

/// Loads the topics into a log that has none yet.
void load_topics(const std::filesystem::path& path, millrace::detail::MemoryLog& log, const Alteration& alter);
