#pragma once

#include "formats/frozen_job.hpp"

/// Has each store that format 7 adds, and reads the input of `put_input`. Its results must never change.
millrace::Topology frozen_sql(Outside& outside);
