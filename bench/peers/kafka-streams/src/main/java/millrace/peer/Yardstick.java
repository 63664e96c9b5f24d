package millrace.peer;

import java.util.Properties;
import java.util.concurrent.CountDownLatch;
import millrace.common.Flags;
import org.apache.kafka.common.security.scram.ScramLoginModule;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.StreamsConfig;
import org.apache.kafka.streams.Topology;

/**
 * The benchmarks' jobs in Kafka Streams. It takes the flags of millrace's programs, and --warm-up.
 * With --authority, --user and --password, it connects with TLS and SCRAM.
 *
 * <p>It first runs the job for that long as another application, into SINK-warm-up. It then starts
 * afresh, prints a line when the measured run has its tasks, and runs until SIGTERM.
 */
public final class Yardstick {
  /** The interval is short, so that the JVM also compiles the commit code during the warm-up. */
  private static final long WARM_UP_COMMIT_MILLIS = 2000;

  private final Flags flags;

  private Yardstick(String[] args) {
    flags = new Flags(args);
  }

  /** Takes each flag and its value as two arguments, and durations in milliseconds: 500ms. */
  public static void main(String[] args) throws InterruptedException {
    Yardstick yardstick = new Yardstick(args);
    yardstick.warmUp();
    yardstick.run();
  }

  private void warmUp() throws InterruptedException {
    if (flags.millis("--warm-up") == 0) {
      return;
    }
    try (KafkaStreams streams = create("-warm-up", WARM_UP_COMMIT_MILLIS)) {
      start(streams);
      Thread.sleep(flags.millis("--warm-up"));
    }
  }

  private void run() throws InterruptedException {
    KafkaStreams streams = create("", flags.millis("--commit-interval"));
    // By default, a JVM exits with status 143 on SIGTERM.
    Runnable stop =
        () -> {
          streams.close();
          Runtime.getRuntime().halt(0);
        };
    Runtime.getRuntime().addShutdownHook(new Thread(stop));
    start(streams);
    System.out.println("running");
  }

  private Properties tuning() {
    return switch (flags.get("--job")) {
      case "running" -> Tuning.forRecovery(flags.get("--app-id"));
      case "sprawling", "q8" -> Tuning.forManyKeys();
      default -> Tuning.settings();
    };
  }

  private KafkaStreams create(String suffix, long commitMillis) {
    Properties settings = tuning();
    settings.put(StreamsConfig.BOOTSTRAP_SERVERS_CONFIG, flags.get("--brokers"));
    settings.put(StreamsConfig.APPLICATION_ID_CONFIG, flags.get("--app-id") + suffix);
    settings.put(StreamsConfig.STATE_DIR_CONFIG, flags.get("--state-dir"));
    settings.put(StreamsConfig.COMMIT_INTERVAL_MS_CONFIG, commitMillis);
    if (flags.has("--user")) {
      addLogin(settings);
    }
    return new KafkaStreams(topology(flags.get("--job"), flags.get("--sink") + suffix), settings);
  }

  private void addLogin(Properties settings) {
    settings.put(StreamsConfig.SECURITY_PROTOCOL_CONFIG, "SASL_SSL");
    settings.put("ssl.truststore.type", "PEM");
    settings.put("ssl.truststore.location", flags.get("--authority"));
    settings.put("sasl.mechanism", "SCRAM-SHA-512");
    settings.put(
        "sasl.jaas.config",
        "%s required username=\"%s\" password=\"%s\";"
            .formatted(
                ScramLoginModule.class.getName(), flags.get("--user"), flags.get("--password")));
  }

  private Topology topology(String job, String sink) {
    String source = flags.get("--source");
    if (job.startsWith("q")) {
      return Queries.topology(job, source, sink);
    }
    return flags.has("--right")
        ? Joins.topology(job, source, flags.get("--right"), sink)
        : Jobs.topology(job, source, sink);
  }

  /** Returns once the tasks run. A failure, then or later, ends the process. */
  private static void start(KafkaStreams streams) throws InterruptedException {
    CountDownLatch running = new CountDownLatch(1);
    streams.setStateListener(
        (state, previous) -> {
          if (state == KafkaStreams.State.RUNNING) {
            running.countDown();
          } else if (state == KafkaStreams.State.ERROR) {
            Runtime.getRuntime().halt(1);
          }
        });
    streams.start();
    running.await();
  }
}
