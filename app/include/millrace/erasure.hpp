#pragma once

// `millrace::Keyring` and `millrace::Sealed`, which make personal values erasable.
#include <millrace/app/erasure/erasure.hpp>
