#pragma once

// `millrace::on_asio`, for effects and lookups that are coroutines. It includes Boost.Asio.
#include <millrace/connectors/asio/on_asio.hpp>
