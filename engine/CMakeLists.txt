millrace_layer(engine ON millrace_state Threads::Threads USES prometheus-cpp::core)
