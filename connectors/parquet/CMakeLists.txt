find_package(Parquet 25 CONFIG REQUIRED)

# Unlike the layers, this is a shared library. connectors/files/parquet_library.hpp says why.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(millrace_parquet SHARED ${sources})
target_link_libraries(millrace_parquet PRIVATE "$<BUILD_LOCAL_INTERFACE:millrace_files;millrace_codec;Parquet::parquet_shared;fmt::fmt;millrace_warnings>")
target_link_options(millrace_parquet PRIVATE LINKER:--exclude-libs,ALL LINKER:--disable-new-dtags)
# A program calls nothing in the library by name, but must still list it, so that it is found and packed.
target_link_options(millrace_parquet INTERFACE LINKER:--no-as-needed)
target_compile_options(millrace_parquet PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
set_target_properties(millrace_parquet PROPERTIES UNITY_BUILD ON CXX_VISIBILITY_PRESET hidden INSTALL_RPATH "$ORIGIN/../lib/millrace"
                                                  LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib")
add_library(millrace::parquet ALIAS millrace_parquet)
