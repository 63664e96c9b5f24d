#pragma once

// SQL within a C++ program. Link `millrace::sql`.
#include <millrace/sql/sql.hpp>
