#pragma once

#include <filesystem>

#include "chaos/deployment.hpp"

// What `--patterns` adds to a run: the workers also handle the payments as tickets (support/tickets.hpp).
namespace chaos {

/// For every command of the program. `mails` is the file for the effects.
Lines pattern_flags(const std::filesystem::path& mails);

/// Once the input has ended: waits for every ticket to meet its fate, and returns what is wrong, or nothing.
std::string judge_patterns(Deployment& deployment, const std::filesystem::path& mails);

/// Once the workers have stopped: replays the input, then resets the application and has it handle all again. Returns
/// what is wrong, or nothing.
std::string repeat_without_effects(Deployment& deployment, const std::filesystem::path& mails);

}  // namespace chaos
