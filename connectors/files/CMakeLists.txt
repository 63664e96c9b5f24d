millrace_floor(files
  SOURCES claims.cpp container_reader.cpp csv_cells.cpp csv_header.cpp csv_output.cpp csv_reader.cpp file_input.cpp file_reader.cpp
          file_spec.cpp file_topics.cpp flat_output.cpp input_file.cpp json_lines_reader.cpp json_output.cpp lines.cpp
          output_file.cpp records_file.cpp records_reader.cpp spool.cpp table_output.cpp
  ON millrace_core
  USES millrace_codec simdjson::simdjson Threads::Threads)
