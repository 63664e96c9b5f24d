# The files of the web page are embedded as three strings. Its scripts are joined in this order, into one module.
set(page_scripts elements.js formats.js charts.js line_chart.js results.js series.js result_table.js explorer.js graph.js
                 panels.js tiles.js store_client.js stores.js main.js)
list(TRANSFORM page_scripts PREPEND "${CMAKE_CURRENT_SOURCE_DIR}/http/page/")
add_custom_command(
  OUTPUT page_files.cpp
  COMMAND "${CMAKE_COMMAND}" "-DFOLDER=${CMAKE_CURRENT_SOURCE_DIR}/http/page" "-DSCRIPTS=${page_scripts}" -DOUTPUT=page_files.cpp
          -P "${PROJECT_SOURCE_DIR}/scripts/cmake/EmbedPage.cmake"
  DEPENDS ${page_scripts} http/page/body.html http/page/style.css ../scripts/cmake/EmbedPage.cmake
  VERBATIM)

millrace_layer(app ON millrace_dsl USES millrace_files millrace_http millrace_kafka millrace_keyring millrace_memory $<BUILD_LOCAL_INTERFACE:CLI11::CLI11> $<BUILD_LOCAL_INTERFACE:indicators::indicators>)
target_sources(millrace_app PRIVATE "${CMAKE_CURRENT_BINARY_DIR}/page_files.cpp")

# The target that users' programs link.
add_library(millrace::millrace ALIAS millrace_app)

# CLI11 takes as long to compile as the rest of the layer, so the file that uses it is compiled in parallel with the
# rest. The page is compiled apart too, so that an edit of the page recompiles nothing else.
set_source_files_properties(cli/command_line.cpp "${CMAKE_CURRENT_BINARY_DIR}/page_files.cpp"
                            PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
