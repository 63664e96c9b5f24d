find_package(re2 CONFIG REQUIRED)
millrace_layer(sql ON millrace_app USES millrace_avro millrace_elasticsearch millrace_postgres re2::re2)
add_library(millrace::sql ALIAS millrace_sql)
# GCC wrongly suspects that a descriptor lives in the arguments from which it was made.
target_compile_options(millrace_sql PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-dangling-reference>)

# Planning happens once, so the code that only plans is optimized less, which halves the time to compile it.
set_target_properties(millrace_sql PROPERTIES UNITY_BUILD_MODE GROUP)
foreach(folder IN ITEMS aggregates binder expressions functions lowering operators planner syntax tables types .)
  file(GLOB sources CONFIGURE_DEPENDS "${folder}/*.cpp")
  string(REPLACE "." "session" group "${folder}")
  set_source_files_properties(${sources} PROPERTIES UNITY_GROUP ${group})
  if(group MATCHES "^(binder|lowering|planner|session|syntax)$")
    set_source_files_properties("${CMAKE_CURRENT_BINARY_DIR}/CMakeFiles/millrace_sql.dir/Unity/unity_${group}_cxx.cxx"
                                PROPERTIES COMPILE_OPTIONS -O1)
  endif()
endforeach()
