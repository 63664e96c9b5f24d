millrace_floor(dsl SOURCES agg.cpp aggregates.cpp source.cpp ON millrace_engine)
