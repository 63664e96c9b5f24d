#pragma once

#include <functional>
#include <memory>

#include <millrace/app/cli/settings.hpp>
#include <millrace/connectors/keyring/key_store.hpp>

namespace millrace::detail {

/// Gives a new key topic its replication.
using Replicate = std::function<void(kafka::Admin& admin, TopicSpec& spec)>;

/// Reads the keys that the settings name. A missing key topic is created only if `replicate` is given. Throws `Error`.
[[nodiscard]] std::unique_ptr<keyring::KeyStore> open_key_store(const Settings& settings,
                                                                const Replicate& replicate = nullptr);

/// Connects the program's keyring, if it has one and the command can need it. Throws `Error`.
void connect_keys(const Plan& plan, const Settings& settings);

}  // namespace millrace::detail
