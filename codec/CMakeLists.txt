millrace_layer(codec ON millrace_core Boost::headers USES simdjson::simdjson)

# Some builds of simdjson export its checks for misuse, which slow every field. Without the definition, its header
# turns them on in debug builds only.
get_target_property(definitions simdjson::simdjson INTERFACE_COMPILE_DEFINITIONS)
if(definitions)
  list(REMOVE_ITEM definitions SIMDJSON_DEVELOPMENT_CHECKS)
  set_target_properties(simdjson::simdjson PROPERTIES INTERFACE_COMPILE_DEFINITIONS "${definitions}")
endif()
