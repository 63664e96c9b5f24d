#pragma once

// All that a program needs: the DSL, the codecs, `millrace::main` and `millrace::Service`.
#include <millrace/app/cli/main.hpp>
#include <millrace/app/worker/service.hpp>
#include <millrace/codec/codec.hpp>
#include <millrace/codec/events/event.hpp>
#include <millrace/core/version.hpp>
#include <millrace/dsl/topology.hpp>
