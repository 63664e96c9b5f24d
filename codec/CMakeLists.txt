millrace_floor(codec
  SOURCES decimal.cpp descriptor.cpp faults.cpp format.cpp json_reader.cpp json_scanner.cpp json_value.cpp
          json_writer.cpp opaque.cpp ordered.cpp rfc3339.cpp row_reader.cpp scalar_reader.cpp stored.cpp text.cpp
          text_rules.cpp values.cpp
  ON millrace_core Boost::headers
  USES simdjson::simdjson)
