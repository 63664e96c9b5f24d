millrace_floor(dsl SOURCES aggregates.cpp source.cpp ON millrace_engine)
