package millrace.flink;

import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import millrace.common.Flags;
import org.apache.flink.api.common.JobStatus;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.core.execution.JobClient;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.table.api.TableResult;
import org.apache.flink.table.api.bridge.java.StreamTableEnvironment;

/**
 * The benchmarks' jobs in Flink. It takes the flags of millrace's programs, --warm-up, and
 * --backend, which is hashmap or rocksdb. With --sql in place of --job, it runs that script.
 *
 * <p>It first runs the job for the warm-up's length, into SINK-warm-up. It then starts afresh,
 * prints a line when the measured job runs, and runs until SIGTERM.
 */
public final class Yardstick {
  /**
   * The interval is short, so that the JVM also compiles the checkpoint code during the warm-up.
   */
  private static final long WARM_UP_CHECKPOINT_MILLIS = 2000;

  private static final Pattern SETTING = Pattern.compile("(?m)^SET '(.+)' = '(.+)'$");

  private Yardstick() {}

  /** Takes each flag and its value as two arguments, and durations in milliseconds: 500ms. */
  public static void main(String[] args) throws Exception {
    Flags flags = new Flags(args);
    if (flags.millis("--warm-up") > 0) {
      JobClient warmUp = start(flags, "-warm-up", WARM_UP_CHECKPOINT_MILLIS);
      Thread.sleep(flags.millis("--warm-up"));
      cancel(warmUp);
    }
    JobClient job = start(flags, "", flags.millis("--commit-interval"));
    // By default, a JVM exits with status 143 on SIGTERM.
    Runtime.getRuntime().addShutdownHook(new Thread(() -> Runtime.getRuntime().halt(0)));
    System.out.println("running");
    job.getJobExecutionResult().exceptionally(failure -> null).get();
    Runtime.getRuntime().halt(1);
  }

  private static void cancel(JobClient job) throws Exception {
    job.cancel();
    job.getJobExecutionResult().exceptionally(failure -> null).get();
  }

  private static JobClient start(Flags flags, String suffix, long interval) throws Exception {
    StreamExecutionEnvironment environment =
        StreamExecutionEnvironment.createLocalEnvironment(1, settings(flags, interval));
    JobClient job =
        flags.has("--sql")
            ? startScript(environment, flags, suffix)
            : startProgram(environment, flags, suffix);
    while (job.getJobStatus().get() != JobStatus.RUNNING) {
      Thread.sleep(Duration.ofMillis(10));
    }
    return job;
  }

  /** Runs a script whose last statement is its only INSERT. */
  private static JobClient startScript(
      StreamExecutionEnvironment environment, Flags flags, String suffix) throws Exception {
    StreamTableEnvironment tables = StreamTableEnvironment.create(environment);
    String sink = flags.get("--sink");
    String script = Files.readString(Path.of(flags.get("--sql"))).replace(sink, sink + suffix);
    TableResult last = null;
    for (String statement : script.split(";\n")) {
      Matcher setting = SETTING.matcher(statement);
      if (setting.find()) {
        tables.getConfig().set(setting.group(1), setting.group(2));
      } else {
        last = tables.executeSql(statement);
      }
    }
    return last.getJobClient().orElseThrow();
  }

  private static JobClient startProgram(
      StreamExecutionEnvironment environment, Flags flags, String suffix) throws Exception {
    Topics topics = new Topics(environment, flags.get("--brokers"), flags.get("--source"));
    String name = flags.get("--job");
    topics.write(
        name.startsWith("q")
            ? Queries.results(name, topics)
            : Analytics.JOBS.contains(name)
                ? Analytics.results(name, topics)
                : Jobs.results(name, topics),
        flags.get("--sink") + suffix);
    return environment.executeAsync();
  }

  private static Configuration settings(Flags flags, long interval) {
    Configuration settings = new Configuration();
    String state = flags.get("--state-dir");
    settings.setString("execution.checkpointing.interval", interval + "ms");
    settings.setString("execution.checkpointing.mode", "EXACTLY_ONCE");
    settings.setString("execution.checkpointing.dir", "file://" + state + "/checkpoints");
    settings.setString("execution.checkpointing.incremental", "true");
    settings.setString("state.backend.type", flags.get("--backend"));
    settings.setString("state.backend.rocksdb.localdir", state + "/rocksdb");
    settings.setString("state.backend.rocksdb.timer-service.factory", "HEAP");
    settings.setString("state.backend.rocksdb.use-bloom-filter", "true");
    settings.setString("taskmanager.memory.managed.size", "512m");
    settings.setString("pipeline.object-reuse", "true");
    // Refuses any type that would fall back on Kryo.
    settings.setString("pipeline.generic-types", "false");
    settings.setString("restart-strategy.type", "none");
    settings.setString("rest.bind-address", "127.0.0.1");
    settings.setString("jobmanager.bind-host", "127.0.0.1");
    settings.setString("taskmanager.bind-host", "127.0.0.1");
    return settings;
  }
}
