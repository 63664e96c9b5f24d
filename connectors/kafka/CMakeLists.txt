millrace_layer(kafka ON millrace_engine USES RdKafka::rdkafka Threads::Threads)
