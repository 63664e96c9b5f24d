#pragma once

// `millrace::TestDriver` and `find_difference`, for testing a topology with no broker.
#include <millrace/app/testing/test_driver.hpp>
