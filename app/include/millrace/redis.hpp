#pragma once

// `millrace::redis_keys`. Link millrace::redis.
#include <millrace/connectors/redis/redis.hpp>
