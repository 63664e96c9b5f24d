#pragma once

// `millrace::on_asio`, for effects and look-ups that are coroutines. It includes Boost.Asio.
#include <millrace/connectors/asio/on_asio.hpp>
