find_package(Catch2 3 REQUIRED)
include(Catch)

# millrace_test(NAME SOURCES file... ON target... [PROPERTIES name value...]) declares the test program NAME_tests.
# The tags of its cases become labels, so ./run test leaves a case with the tag [slow] to ./run test --all.
function(millrace_test name)
  cmake_parse_arguments(PARSE_ARGV 1 test "" "" "SOURCES;ON;PROPERTIES")
  add_executable(${name}_tests ${test_SOURCES})
  target_link_libraries(${name}_tests PRIVATE ${test_ON} Catch2::Catch2WithMain fmt::fmt millrace_warnings)
  target_include_directories(${name}_tests PRIVATE "${PROJECT_SOURCE_DIR}/tests")
  target_compile_options(${name}_tests PRIVATE -O1)
  set_target_properties(${name}_tests PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests/bin")
  catch_discover_tests(${name}_tests TEST_PREFIX "${name}: " DISCOVERY_MODE PRE_TEST ADD_TAGS_AS_LABELS
                       PROPERTIES LABELS ${name} ${test_PROPERTIES})
endfunction()

foreach(folder IN ITEMS support catalog core codec state engine simulation dsl dsl/operators app differential manual
                        connectors/files connectors/kafka app/commands app/erasure app/http integration fuzz formats install soak chaos
                        cluster)
  add_subdirectory(${folder})
endforeach()

add_test(NAME "project: Each folder includes only from the layers below it"
         COMMAND "${CMAKE_COMMAND}" "-DROOT=${PROJECT_SOURCE_DIR}" -P "${CMAKE_CURRENT_SOURCE_DIR}/layers.cmake")

file(GLOB script_tests CONFIGURE_DEPENDS scripts/*_test.sh)
foreach(script IN LISTS script_tests)
  cmake_path(GET script STEM name)
  add_test(NAME "scripts: ${name}" COMMAND bash "${script}")
  set_tests_properties("scripts: ${name}" PROPERTIES LABELS scripts)
endforeach()

if(MILLRACE_BENCHMARKS)
  millrace_test(compare SOURCES ../bench/compare/compare_test.cpp ../bench/large_state/order_model_test.cpp
                ON compare_results large_state_model)
endif()

include(PrecompileTests)
millrace_precompile("${CMAKE_CURRENT_SOURCE_DIR}" "${PROJECT_SOURCE_DIR}/examples")
