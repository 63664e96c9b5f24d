# Finds Boost's headers and the Boost.URL library, which may come without a CMake configuration. Defines
# Boost::headers and Boost::url.
find_path(Boost_INCLUDE_DIR boost/hana.hpp)
find_library(Boost_URL_LIBRARY boost_url HINTS "${Boost_INCLUDE_DIR}/../lib")

if(Boost_INCLUDE_DIR)
  file(STRINGS "${Boost_INCLUDE_DIR}/boost/version.hpp" version_line REGEX "^#define BOOST_LIB_VERSION")
  string(REGEX REPLACE ".*\"([0-9]+)_([0-9]+).*" "\\1.\\2" Boost_VERSION "${version_line}")
endif()

include(FindPackageHandleStandardArgs)
find_package_handle_standard_args(Boost REQUIRED_VARS Boost_INCLUDE_DIR Boost_URL_LIBRARY VERSION_VAR Boost_VERSION)

if(Boost_FOUND AND NOT TARGET Boost::headers)
  add_library(Boost::headers INTERFACE IMPORTED)
  set_target_properties(Boost::headers PROPERTIES INTERFACE_INCLUDE_DIRECTORIES "${Boost_INCLUDE_DIR}")
endif()

if(Boost_FOUND AND NOT TARGET Boost::url)
  add_library(Boost::url UNKNOWN IMPORTED)
  set_target_properties(Boost::url PROPERTIES IMPORTED_LOCATION "${Boost_URL_LIBRARY}" INTERFACE_LINK_LIBRARIES Boost::headers)
endif()
