#pragma once

#include <filesystem>

#include "chaos/deployment.hpp"

// What `--patterns` adds to a run: the workers also handle the payments as tickets (support/tickets.hpp).
namespace chaos {

/// Returns the flags that every command of the program needs. `mails` is the file to which the effects are written.
Lines pattern_flags(const std::filesystem::path& mails);

/// Waits until every ticket has its expected outcome. Call this after the input has ended. Returns a description of
/// what is wrong, or an empty text.
std::string judge_patterns(Deployment& deployment, const std::filesystem::path& mails);

/// Replays the input, then resets the application and processes the input again. Neither may fire an effect. Call this
/// after the workers have stopped. Returns a description of what is wrong, or an empty text.
std::string repeat_without_effects(Deployment& deployment, const std::filesystem::path& mails);

}  // namespace chaos
