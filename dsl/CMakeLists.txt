millrace_layer(dsl ON millrace_engine)
