package millrace.sql;

import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.table.api.EnvironmentSettings;
import org.apache.flink.table.api.TableEnvironment;
import org.apache.flink.table.api.TableResult;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.types.Row;
import org.apache.flink.types.RowKind;
import org.apache.flink.util.CloseableIterator;

/**
 * Runs scripts in Flink SQL. Each line of standard input is a JSON array of statements, of which
 * the last is a query. The answer is a line with the query's type and final rows, or with an error.
 */
public final class AnswerQueries {
  // SET belongs to Flink's SQL client, and a TableEnvironment does not take it.
  private static final Pattern SET = Pattern.compile("SET '(.*)' = '(.*)'");
  private static final Map<String, String> SETTINGS =
      Map.of(
          "parallelism.default", "1",
          "restart-strategy.type", "none",
          "table.local-time-zone", "UTC",
          "rest.bind-address", "127.0.0.1",
          "jobmanager.bind-host", "127.0.0.1",
          "taskmanager.bind-host", "127.0.0.1",
          "taskmanager.host", "127.0.0.1");

  private AnswerQueries() {}

  /** Answers until standard input ends. */
  public static void main(String[] arguments) throws Exception {
    var requests = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    var answers = new PrintStream(System.out, true, StandardCharsets.UTF_8);
    // Flink prints generated code that does not compile.
    System.setOut(new PrintStream(PrintStream.nullOutputStream()));
    for (String line = requests.readLine(); line != null; line = requests.readLine()) {
      Map<String, Object> answer;
      try {
        answer = answer(List.of(Values.JSON.readValue(line, String[].class)));
      } catch (Exception | AssertionError failure) {
        answer = Map.of("error", rootCause(failure).toString());
      }
      answers.println(Values.JSON.writeValueAsString(answer));
    }
    System.exit(0);
  }

  private static Throwable rootCause(Throwable failure) {
    return failure.getCause() == null ? failure : rootCause(failure.getCause());
  }

  private static Map<String, Object> answer(List<String> statements) throws Exception {
    var settings = EnvironmentSettings.newInstance().inStreamingMode();
    TableEnvironment tables =
        TableEnvironment.create(
            settings.withConfiguration(Configuration.fromMap(SETTINGS)).build());
    for (String statement : statements.subList(0, statements.size() - 1)) {
      Matcher setting = SET.matcher(statement);
      if (setting.matches()) {
        tables.getConfig().set(setting.group(1), setting.group(2));
      } else {
        tables.executeSql(statement).await();
      }
    }
    TableResult result = tables.executeSql(statements.getLast());
    LogicalType type = result.getResolvedSchema().toSourceRowDataType().getLogicalType();
    List<Object> rows = finalRows(result.collect()).stream()
        .map(row -> Values.plain(row, type))
        .toList();
    return Map.of("type", Values.describe(type), "rows", rows);
  }

  private static List<Row> finalRows(CloseableIterator<Row> changes) throws Exception {
    List<Row> rows = new ArrayList<>();
    while (changes.hasNext()) {
      Row change = changes.next();
      RowKind kind = change.getKind();
      change.setKind(RowKind.INSERT);
      if (kind == RowKind.INSERT || kind == RowKind.UPDATE_AFTER) {
        rows.add(change);
      } else if (!rows.remove(change)) {
        changes.close();
        throw new IllegalStateException("Flink retracts a row that it has not sent: " + change);
      }
    }
    return rows;
  }
}
