# Lists the commands.
cat <<'EOF'
Usage: ./run COMMAND

  demo                    count generated orders per minute, with no broker
  build [TARGET...]       make a release build; the programs are put in build/bin/
  install PREFIX          install the library, and the programs millrace, window_stats and outbox_relay
  broker [--port N]       run a local Kafka until Ctrl-C, on 127.0.0.1:9092 by default
  tail TOPIC [BROKERS]    print a topic's committed records from its start, and wait for more
  send TOPIC [BROKERS]    write each line of standard input to a topic; add --keyed after BROKERS for lines of KEY, a tab, and VALUE or null
  test [CTEST_OPTION...]  run the unit, model and simulation tests, and a short test against each real server
  test --all [...]        add the slow tests: chaos, outages, Java peers, the ways of installing, the benchmarks' checks
  simulate [SEEDS [FROM]] run 10,000 seeds of the simulation, and check that it finds deliberately planted bugs
  chaos [OPTION...]       inject faults into three workers and their brokers: --brokers 3, --faults N, --seed S
  soak [MINUTES]          run two workers under steady load for 30 minutes, and check that nothing grows
  sanitize [KIND] [...]   run the tests under sanitizers: address, thread or both; takes ctest's options
  fuzz [SECS] [TARGET...] fuzz the parsers, or the named targets, for ten minutes each
  flink-sql [SUITE] [...] compare the SQL with Flink's, on queries, connectors and programs: --only TEXT, --seed S
  lint [--fix] [FILE...]  check all code, or the named C++ files; --fix only formats them
  bench [OPTION...]       run the micro-benchmarks briefly, then compare with Kafka Streams and Flink
  bench compare [...]     only the comparison; --help lists its options
  bench micro [...]       only the micro-benchmarks, with Google Benchmark's options
  bench live [...]        time a worker's start and its results, and measure it idle, compared with Kafka Streams
  bench hard [...]        measure the hard cases, such as 50 million keys, 512 idle partitions and a slow link
  bench http [...]        measure key lookups, and what the page and the metrics cost a worker
  bench threads [...]     time a replay of a file on one thread and on two
  bench avro [...]        time a replay of the same orders as JSON and as Avro
  bench sql [...]         time SQL on files, compared with DuckDB and with the DSL
  bench files [...]       measure a replay of the same orders as Parquet, compressed, as an array and as a folder
  bench recovery [...]    time a crash, a restore and a failover with large state, compared with Kafka Streams
  bench memory [...]      measure memory and disk with state far beyond --memory
  bench joins [...]       measure the memory and time of joins with large state, and with a million rows for one key
  exec COMMAND...         run a command with the pinned compiler, CMake and libraries

Each command installs what it needs under ${XDG_CACHE_HOME:-~/.cache}/millrace, which is safe to delete.
It uses micromamba, mamba or conda from the PATH, or else downloads micromamba from GitHub or from the
mirror of its releases that MILLRACE_MICROMAMBA_URL names.
EOF
