# Fails if a file includes from a layer that is not below its own, or includes a library that another folder hides.
cmake_policy(VERSION 3.26)

# Lowest first. A folder may include itself and the folders before it, with the exceptions below.
set(layers
    core codec state
    engine/graph engine/planner engine/io engine/context engine/recovery engine/progress engine/dead_letter engine/source
    engine/shuffle engine/runtime engine/metrics engine/query engine/transfer
    engine/operators/segments engine/operators/timers engine/operators/collections engine/operators/sinks engine/operators/async engine/operators/read_models
    engine/operators/processors engine/operators/tables engine/operators/windows engine/operators/joins
    engine/operators/over engine/operators/cep engine/operators/layouts
    dsl connectors
    sql/types sql/syntax sql/expressions sql/functions sql/aggregates sql/operators sql/tables sql/planner sql/binder
    sql/lowering sql
    app)

# Sets `result` to the position in `layers` of the folder that holds `path`.
function(find_layer path result)
  foreach(layer IN LISTS layers)
    if(path MATCHES "^${layer}/")
      list(FIND layers ${layer} position)
      set(${result} ${position} PARENT_SCOPE)
      return()
    endif()
  endforeach()
  message(FATAL_ERROR "${path} is in no known layer. Add its folder to the list in tests/layers.cmake.")
endfunction()

function(check_own_include file included)
  find_layer("${file}" own)
  find_layer("${included}" other)
  if(other GREATER own OR (file MATCHES "^connectors/" AND included MATCHES "^dsl/"))
    message(SEND_ERROR "${file} includes ${included}, whose layer is not below its own")
  elseif(file MATCHES "^engine/operators/" AND included MATCHES "^engine/(runtime|metrics)/")
    message(SEND_ERROR "${file} includes ${included}, but an operator knows its task only through engine/context/")
  elseif(file MATCHES "hpp$" AND included MATCHES "flag_table")
    message(SEND_ERROR "${file} includes ${included}, and so would bring CLI11 into other files")
  endif()
endfunction()

function(check_library_include file include)
  if((include MATCHES "<librdkafka/" AND NOT file MATCHES "^connectors/kafka/")
     OR (include MATCHES "<(curl|boost/url)/" AND NOT file MATCHES "^(connectors/(http|kafka/network)|sql/tables)/.*cpp$")
     OR (include MATCHES "<(pqxx/|google/|boost/redis)" AND NOT file MATCHES "^connectors/(postgres|redis|schema_registry)/")
     OR (include MATCHES "<(arrow|parquet)/" AND NOT file MATCHES "^connectors/parquet/")
     OR (include MATCHES "<rocksdb/" AND NOT file MATCHES "^state/.*cpp$")
     OR (include MATCHES "<(CLI|spdlog)/" AND file MATCHES "hpp$" AND NOT file STREQUAL "app/cli/flag_table.hpp"))
    message(SEND_ERROR "${file} may not have ${include}")
  endif()
endfunction()

foreach(folder IN ITEMS core codec state engine dsl connectors sql app)
  file(GLOB_RECURSE files RELATIVE "${ROOT}" "${ROOT}/${folder}/*.?pp")
  if(NOT files)
    message(FATAL_ERROR "There are no sources in ${ROOT}/${folder}")
  endif()
  # The ready-made programs use the library from outside.
  list(FILTER files EXCLUDE REGEX "^app/programs/")
  foreach(file IN LISTS files)
    file(STRINGS "${ROOT}/${file}" includes REGEX "^#include")
    foreach(include IN LISTS includes)
      if(include MATCHES "<millrace/([^>]+)>")
        check_own_include("${file}" "${CMAKE_MATCH_1}")
      else()
        check_library_include("${file}" "${include}")
      endif()
    endforeach()
  endforeach()
endforeach()
