millrace_layer(memory ON millrace_engine)
