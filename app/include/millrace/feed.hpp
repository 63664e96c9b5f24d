#pragma once

// `millrace::Feed`, which writes records to a topic or a file without a topology.
#include <millrace/app/tools/feed.hpp>
