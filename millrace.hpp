#pragma once

// All that a program needs: the DSL, the codecs and `millrace::main`.
#include <millrace/app/main.hpp>
#include <millrace/codec/codec.hpp>
#include <millrace/codec/event.hpp>
#include <millrace/dsl/topology.hpp>
