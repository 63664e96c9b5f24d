#pragma once

// `millrace::Feed`, which writes input from outside a topology.
#include <millrace/app/tools/feed.hpp>
