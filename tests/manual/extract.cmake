# Makes one test file, OUTPUT, of the C++ in the manual's PAGES. A block that starts with a struct is a declaration, and one with
# a main() is only compiled. The first of the others makes the sources; each later one builds on those, and must give a topology that runs.
set(code [=[
#include <iostream>
#include <catch2/catch_test_macros.hpp>
#include <millrace/test_driver.hpp>
#include <millrace/engine/operators/processors/processor.hpp>
#include <millrace/avro.hpp>
#include <millrace/postgres.hpp>
#include <millrace/redis.hpp>
#include <millrace/millrace.hpp>
#pragma GCC diagnostic ignored "-Wunused-parameter"
using namespace std::chrono_literals;
namespace mr = millrace;
]=])
foreach(page IN LISTS PAGES)
  file(READ "${page}" text)
  get_filename_component(name "${page}" NAME)
  set(number 0)
  while(text MATCHES "```cpp\n([^`]*)```(.*)")
    set(block "${CMAKE_MATCH_1}")
    set(text "${CMAKE_MATCH_2}")
    math(EXPR number "${number} + 1")
    if(block MATCHES "^struct ")
      string(APPEND code "${block}")
    elseif(NOT DEFINED sources)
      string(REPLACE "const auto" "[[maybe_unused]] const auto" sources "${block}")
    elseif(block MATCHES "int main")
      string(MAKE_C_IDENTIFIER "main_${number}_of_${name}" function)
      string(REPLACE "int main" "int ${function}" block "${block}")
      string(APPEND code "${block}")
    else()
      string(APPEND code "TEST_CASE(\"Block ${number} of ${name} runs\") {\n${sources}${block}"
             "CHECK_NOTHROW(mr::TestDriver(topology, {.topics = {{\"log-1\", 1}}}).end_input());\n}\n")
    endif()
  endwhile()
  if(number EQUAL 0)
    message(FATAL_ERROR "${page} has no C++")
  endif()
endforeach()
file(WRITE "${OUTPUT}" "${code}")
