package millrace.differential;

import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.table.api.Schema;
import org.apache.flink.table.api.bridge.java.StreamTableEnvironment;
import org.apache.flink.table.connector.ChangelogMode;
import org.apache.flink.types.Row;
import org.apache.flink.types.RowKind;

/**
 * The operations of tests/catalog/analytics.cpp in Flink SQL. A query's first column is the key,
 * and the others are joined with colons. A ranking ends with the columns rank and entry.
 */
final class SqlQueries {
  private static final String USUAL = "COUNT(*) $W, SUM(v) $W, MIN(v) $W, COUNT(DISTINCT v/10) $W";
  private static final String OVER = "SELECT k, v, " + USUAL + " FROM a";
  private static final String WINDOW = "window_start, window_end";

  private SqlQueries() {}

  static List<String> answer(Trial trial, StreamExecutionEnvironment environment) throws Exception {
    StreamTableEnvironment tables = StreamTableEnvironment.create(environment);
    if (trial.operation().endsWith("of a table")) {
      Schema schema =
          Schema.newBuilder()
              .column("k", "STRING NOT NULL")
              .column("v", "BIGINT")
              .primaryKey("k")
              .build();
      var rows = trial.records(environment);
      tables.createTemporaryView(
          "a", tables.fromChangelogStream(rows, schema, ChangelogMode.upsert()));
    } else {
      Schema schema =
          Schema.newBuilder()
              .columnByMetadata("rowtime", "TIMESTAMP_LTZ(3)")
              .watermark("rowtime", "SOURCE_WATERMARK()")
              .build();
      tables.createTemporaryView("a", trial.records(environment), schema);
    }
    String query = query(trial);
    var changes =
        tables.toChangelogStream(
            tables.sqlQuery(query), Schema.derived(), ChangelogMode.all());
    List<List<String>> rows = new ArrayList<>();
    for (Row change : changes.executeAndCollect(Trial.MOST_RESULTS)) {
      List<String> cells = new ArrayList<>();
      for (int column = 0; column < change.getArity(); column++) {
        cells.add(text(change.getField(column)));
      }
      if (change.getKind() == RowKind.INSERT || change.getKind() == RowKind.UPDATE_AFTER) {
        rows.add(cells);
      } else if (!rows.remove(cells)) {
        throw new IllegalStateException("Flink retracts a row that it has not sent: " + change);
      }
    }
    return (query.contains("AS entry") ? rankings(rows) : rows)
        .stream()
            .map(row -> row.getFirst() + " " + String.join(":", row.subList(1, row.size())) + " 0")
            .toList();
  }

  private static String text(Object cell) {
    return switch (cell) {
      case null -> "-";
      case LocalDateTime time -> Long.toString(time.toInstant(ZoneOffset.UTC).toEpochMilli());
      case Double real -> Long.toString(Math.round(real * 1000 + 0.123456));
      default -> cell.toString();
    };
  }

  /** Joins the entries of each ranking into one row. */
  private static List<List<String>> rankings(List<List<String>> rows) {
    Map<String, Map<String, String>> rankings = new TreeMap<>();
    for (List<String> row : rows) {
      rankings
          .computeIfAbsent(String.join(" ", row.subList(0, row.size() - 2)), key -> new TreeMap<>())
          .merge(row.get(row.size() - 2), row.getLast(), (one, other) -> one + "&" + other);
    }
    List<List<String>> joined = new ArrayList<>();
    rankings.forEach(
        (head, entries) ->
            joined.add(List.of((head + " " + String.join(",", entries.values())).split(" "))));
    return joined;
  }

  private static String interval(long millis) {
    return "INTERVAL '%d.%03d' SECOND".formatted(millis / 1000, millis % 1000);
  }

  private static String query(Trial trial) {
    String span = interval(trial.span());
    String size = interval(trial.span() * (2 + trial.otherSpan() % 3));
    String tumble = "TABLE(TUMBLE(TABLE a, DESCRIPTOR(rowtime), " + span + "))";
    String hop = "TABLE(HOP(TABLE a, DESCRIPTOR(rowtime), " + span + ", " + size + "))";
    String cumulate = hop.replace("HOP", "CUMULATE");
    return switch (trial.operation()) {
      case "top keys of hopping windows" -> windowRanking(hop, "'-'", "", "DESC");
      case "bottom keys of each group in cumulating windows" ->
          windowRanking(cumulate, "g", ", g", "ASC");
      case "cumulating windows" -> windowed(USUAL.replace("$W", ""), cumulate);
      case "variance and conditions" ->
          windowed(
              "VAR_SAMP(CAST(v AS DOUBLE)), STDDEV_POP(CAST(v AS DOUBLE)),"
                  + " COUNT(*) FILTER (WHERE v >= 80), MIN(v) FILTER (WHERE v >= 80)",
              hop);
      case "medians" ->
          "SELECT k, PERCENTILE(v, 0.5) FROM " + tumble + " GROUP BY k, " + WINDOW;
      case "first and last of each window" ->
          firstAndLast(tumble, "k, " + WINDOW, "a.window_start, a.window_end, ");
      case "first and last of each key" -> firstAndLast("a", "k", "");
      case "over a range" -> over(OVER, "RANGE BETWEEN " + span);
      case "over the whole history" -> over(OVER, "RANGE BETWEEN UNBOUNDED");
      case "over the last records" -> over(OVER, "ROWS BETWEEN " + 3 * trial.otherSpan());
      case "lag" ->
          "SELECT k, v, LAG(v/10, %d) OVER (PARTITION BY k ORDER BY rowtime) FROM a"
              .formatted(1 + trial.otherSpan() % 3);
      case "top rows of a table" ->
          tableRanking("'all'", "", "DESC")
              + " UNION ALL "
              + tableRanking("g", "PARTITION BY g", "ASC");
      default -> throw new IllegalArgumentException("there is no operation " + trial.operation());
    };
  }

  private static String windowed(String aggregates, String windows) {
    return "SELECT k, %1$s, %2$s FROM %3$s GROUP BY k, %1$s".formatted(WINDOW, aggregates, windows);
  }

  private static String over(String select, String frame) {
    String window =
        "OVER (PARTITION BY k ORDER BY rowtime " + frame + " PRECEDING AND CURRENT ROW)";
    return select.replace("$W", window);
  }

  private static String windowRanking(String windows, String key, String group, String direction) {
    return """
        SELECT %2$s, %1$s, place, k || '/' || CAST(total AS STRING) AS entry FROM (
          SELECT *, ROW_NUMBER() OVER (PARTITION BY %1$s %3$s ORDER BY tens %4$s, k) AS place
          FROM (SELECT k, %1$s, SUM(v) AS total, SUM(v) / 10 AS tens,
                       TRIM(IF(k < 'c', 'low', 'high')) AS g
                FROM %5$s GROUP BY k, %1$s))
        WHERE place <= 2"""
        .formatted(WINDOW, key, group, direction, windows);
  }

  private static String tableRanking(String key, String partition, String direction) {
    return """
        SELECT CAST(%s AS STRING), place, k || '/' || CAST(v AS STRING) AS entry FROM (
          SELECT *, ROW_NUMBER() OVER (%s ORDER BY tens %s, k) AS place
          FROM (SELECT k, v, v / 10 AS tens, MOD(v, 2) AS g FROM a))
        WHERE place <= 2"""
        .formatted(key, partition, direction);
  }

  private static String firstAndLast(String from, String partition, String columns) {
    String one =
        """
        (SELECT %1$s, v FROM (
           SELECT *, ROW_NUMBER() OVER (PARTITION BY %1$s ORDER BY rowtime %2$s) AS place FROM %3$s)
         WHERE place = 1)""";
    List<String> equal = new ArrayList<>();
    for (String column : partition.split(", ")) {
      equal.add("a." + column + " = b." + column);
    }
    return "SELECT a.k, %s a.v, b.v FROM %s AS a JOIN %s AS b ON %s"
        .formatted(
            columns,
            one.formatted(partition, "ASC", from),
            one.formatted(partition, "DESC", from),
            String.join(" AND ", equal));
  }
}
