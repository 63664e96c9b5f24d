# Makes one test file, OUTPUT, from the C++ blocks of the manual's PAGES. The test fails if a page shows the wrong output.
#
# A block that starts with "struct" declares types for all later blocks. The block after the comment
# <!-- shared sources --> declares `topology` and its sources. Every other block is a sample, and is built on those sources
# unless it declares a topology of its own. A sample must do one of three things:
#
# 1. Show its input and its output, in `text` blocks that come before the next C++ block:
#
#        input topic  key  time      value
#        payments     ann  09:00:10  400
#        (end of input)
#
#        output topic  key  value
#        totals        ann  400
#
#    - Two or more spaces separate the columns. `key` and `time` may be left out. An output column that is left out is not
#      compared. Input may also have a `header` (NAME=VALUE, or "-"), and output a `partition`; topics then have three.
#    - Keys and values are the bytes on the topic, or `null`. An indented line continues the value above it. In output, "…"
#      stands for any text. A time without a date is on 2026-04-10, in UTC, and the wall clock starts at 09:00 on that day.
#    - Each input record is processed and committed before the next. "(end of input)" closes all windows and fires all timers,
#      and a line such as "(10s later)" moves the wall clock.
#    - Input and output may alternate. An output table lists all that has been written since the last one, to the topics that
#      the sample names in `to` or that the page shows. Order matters only within a topic.
#    - If the output has a topic that ends in ".dlt", the sample runs as with --on-bad-record dead-letter.
#    - The sample may be a whole program whose main() ends in "return mr::main(topology, argc, argv);".
#
# 2. Check its own results, with CHECK.
#
# 3. Follow a comment that says why it does neither: <!-- no output: it needs PostgreSQL -->. It is then run on empty input,
#    or only compiled if it has a main(). The samples of the pages in `pages_without_output` need no such comment.
cmake_minimum_required(VERSION 3.25)

set(pages_without_output CONTRIBUTING.md kafka.md)

set(code [=[
#include <iostream>
#include <catch2/catch_test_macros.hpp>
#include <millrace/test_driver.hpp>
#include <millrace/engine/operators/processors/processor.hpp>
#include <millrace/avro.hpp>
#include <millrace/elasticsearch.hpp>
#include <millrace/erasure.hpp>
#include <millrace/feed.hpp>
#include <millrace/postgres.hpp>
#include <millrace/redis.hpp>
#include <millrace/sql.hpp>
#include <millrace/millrace.hpp>
#include "manual/shown_records.hpp"
#pragma GCC diagnostic ignored "-Wunused-parameter"
using namespace std::chrono_literals;
namespace mr = millrace;
]=])

# Moves all that comes before `mark` from the variable `text` to the variable `taken`, drops the mark, and advances `line`.
# If there is no such mark, it takes the whole text.
function(take_until mark taken)
  string(FIND "${text}" "${mark}" place)
  string(SUBSTRING "${text}" 0 ${place} head)
  set(rest "")
  if(place GREATER_EQUAL 0)
    string(LENGTH "${head}${mark}" length)
    string(SUBSTRING "${text}" ${length} -1 rest)
  endif()
  string(REGEX REPLACE "[^\n]" "" line_ends "${head}${mark}")
  string(LENGTH "${line_ends}" lines)
  math(EXPR line "${line} + ${lines}")
  set(${taken} "${head}" PARENT_SCOPE)
  set(text "${rest}" PARENT_SCOPE)
  set(line ${line} PARENT_SCOPE)
endfunction()

# Sets the variable `result` to the tables of records in `prose`, each followed by an empty line.
function(find_tables prose result)
  set(found "")
  while(prose MATCHES "```[a-z]*\n((input|output) topic[^`]*)```(.*)")
    string(APPEND found "${CMAKE_MATCH_1}\n")
    set(prose "${CMAKE_MATCH_3}")
  endwhile()
  set(${result} "${found}" PARENT_SCOPE)
endfunction()

foreach(page IN LISTS PAGES)
  file(READ "${page}" text)
  get_filename_component(name "${page}" NAME)
  set(line 1)
  take_until("```cpp\n" before)
  find_tables("${before}" tables)
  if(text STREQUAL "")
    message(FATAL_ERROR "${name} has no C++")
  elseif(NOT tables STREQUAL "")
    message(FATAL_ERROR "${name} shows records before its first sample")
  endif()

  set(number 0)
  while(NOT text STREQUAL "")
    math(EXPR number "${number} + 1")
    set(where "${name}:${line}")
    # With this, the compiler's errors and failed checks name the line of the page.
    set(position "#line ${line} \"${page}\"\n")
    take_until("```" block)
    take_until("```cpp\n" after)
    find_tables("${after}" tables)

    set(test_case "TEST_CASE(\"Block ${number} of ${name} does what the page shows\") {\n")
    set(check "manual::check_sample(topology, \"${where}\", R\"tables(${tables})tables\");")
    set(whole_program "int main\\(int argc, char\\*\\* argv\\) {\n(.*)return mr::main\\(topology, argc, argv\\);")

    if(block MATCHES "^struct " OR before MATCHES "<!-- shared sources -->\n+$")
      if(NOT tables STREQUAL "")
        message(FATAL_ERROR "${where}: records follow this block, but it is not a sample")
      elseif(block MATCHES "^struct ")
        string(APPEND code "${position}${block}")
      else()
        string(REPLACE "const auto" "[[maybe_unused]] const auto" sources "${position}${block}")
      endif()
    elseif(NOT (tables MATCHES "output topic" OR block MATCHES "CHECK" OR before MATCHES "<!-- no output: [^\n]+ -->\n+$"
                OR name IN_LIST pages_without_output))
      message(FATAL_ERROR "${where}: this sample shows no output. The top of extract.cmake says how to add it.")
    elseif(block MATCHES "${whole_program}" AND NOT tables STREQUAL "")
      string(REPLACE "int main(int argc, char** argv) {\n" "${test_case}" block "${block}")
      string(REPLACE "return mr::main(topology, argc, argv);" "${check}" block "${block}")
      string(APPEND code "${position}${block}")
    elseif(block MATCHES "int main")
      if(NOT tables STREQUAL "")
        message(FATAL_ERROR "${where}: records follow this main(), but it does not hand `topology` to mr::main")
      endif()
      string(MAKE_C_IDENTIFIER "main_${number}_of_${name}" function)
      string(TOLOWER "${function}" function)
      string(REPLACE "int main" "int ${function}" block "${block}")
      string(APPEND code "${position}${block}")
    elseif(block MATCHES "mr::Topology topology;")
      string(APPEND code "${position}${test_case}${position}${block}${check}\n}\n")
    else()
      string(APPEND code "${position}${test_case}${sources}${position}${block}${check}\n}\n")
    endif()
    set(before "${after}")
  endwhile()
endforeach()
file(WRITE "${OUTPUT}" "${code}")
