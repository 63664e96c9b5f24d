// The statements of a script.
#include <millrace/sql/syntax/parser.hpp>

namespace millrace::detail::sql {
namespace {

void skip_comment_clause(Tokens& tokens) {
  if (tokens.accept("COMMENT")) tokens.string("the comment in quotes");
}

Option parse_option(Tokens& tokens) {
  Name key = tokens.string("an option's name in quotes");
  tokens.expect("=");
  return {std::move(key), tokens.string("the option's value in quotes")};
}

// `column` is null if the key is a line of its own, which then lists its columns.
bool parse_primary_key(Tokens& tokens, CreateTable& table, const Name* column) {
  const Position at = tokens.position();
  if (tokens.accept("CONSTRAINT")) tokens.name();
  tokens.refuse_any({"UNIQUE"});
  if (!tokens.accept("PRIMARY KEY")) return false;
  if (!table.primary_key.empty()) at.fail("the table has a primary key already");
  table.primary_key = column != nullptr ? std::vector{*column} : tokens.names();
  tokens.accept("NOT ENFORCED");
  return true;
}

void parse_column(Tokens& tokens, CreateTable& table) {
  ColumnDefinition& column = table.columns.emplace_back(ColumnDefinition{tokens.name("a column's name")});
  if (tokens.accept("AS")) {
    column.computed = parse_term(tokens);
  } else {
    const ParsedType parsed = parse_type(tokens);
    column.type = parsed.type;
    column.is_required = parsed.is_required;
    if (tokens.accept("METADATA")) {
      column.metadata = tokens.accept("FROM") ? tokens.string("the metadata's name in quotes") : column.name;
      column.is_virtual = tokens.accept("VIRTUAL");
    }
    parse_primary_key(tokens, table, &column.name);
  }
  skip_comment_clause(tokens);
}

void parse_table_element(Tokens& tokens, CreateTable& table) {
  const Position at = tokens.position();
  if (tokens.accept("WATERMARK FOR")) {
    if (table.time_column) at.fail("the table has a watermark already");
    table.time_column = tokens.name("a column's name");
    tokens.expect("AS");
    table.watermark = parse_term(tokens);
  } else if (!parse_primary_key(tokens, table, nullptr)) {
    parse_column(tokens, table);
  }
}

CreateTable parse_create_table(Tokens& tokens) {
  tokens.accept("IF NOT EXISTS");
  CreateTable table{tokens.name("a table's name")};
  if (tokens.accept("(")) {
    do {
      parse_table_element(tokens, table);
    } while (tokens.accept(","));
    if (!tokens.accept(")")) tokens.unexpected("',' or ')'");
  }
  skip_comment_clause(tokens);
  tokens.refuse_any({"PARTITIONED BY", "DISTRIBUTED"});
  if (tokens.accept("WITH (")) {
    do {
      table.options.push_back(parse_option(tokens));
    } while (tokens.accept(","));
    if (!tokens.accept(")")) tokens.unexpected("',' or ')'");
  }
  tokens.refuse_any({"LIKE"});
  if (tokens.is_at("AS")) tokens.position().refuse("CREATE TABLE AS", "declare the columns, and use INSERT INTO");
  return table;
}

Statement parse_create(Tokens& tokens) {
  tokens.accept("TEMPORARY");
  if (tokens.accept("TABLE")) return parse_create_table(tokens);
  tokens.refuse_any({"FUNCTION", "SYSTEM FUNCTION"}, "a C++ program can register a function");
  tokens.refuse_any({"CATALOG", "DATABASE", "MATERIALIZED TABLE", "MODEL", "STREAM", "OR REPLACE"});
  if (!tokens.accept("VIEW")) tokens.unexpected("TABLE or VIEW");
  tokens.accept("IF NOT EXISTS");
  NamedQuery view{tokens.name("a view's name")};
  if (tokens.is_at("(")) view.columns = tokens.names();
  skip_comment_clause(tokens);
  tokens.expect("AS");
  view.query = parse_query(tokens);
  return view;
}

Statement parse_statement(Tokens& tokens) {
  tokens.refuse_any({"EXPLAIN"}, "the describe command shows the plan");
  tokens.refuse_any({"INSERT OVERWRITE", "UPDATE", "DELETE", "ALTER", "DROP", "USE", "SHOW", "RESET", "ADD JAR", "LOAD",
                     "CALL", "TRUNCATE", "ANALYZE", "MERGE", "VALUES"});
  if (tokens.accept("CREATE")) return parse_create(tokens);
  if (tokens.accept("DESCRIBE")) {
    const bool is_path = tokens.peek().kind == Token::Kind::string;
    return Describe{is_path ? tokens.string("a path") : tokens.name("a table's name, or a path in quotes"), is_path};
  }
  if (tokens.accept("SET")) return parse_option(tokens);
  if (tokens.accept("INSERT")) {
    tokens.expect("INTO");
    Insert insert{tokens.name("a table's name")};
    tokens.refuse_any({"PARTITION"});
    if (tokens.is_at("(") && !is_at_query(tokens)) insert.columns = tokens.names();
    insert.query = parse_query(tokens);
    return insert;
  }
  if (!is_at_query(tokens) && !tokens.is_at("TABLE")) tokens.unexpected("SELECT, WITH, INSERT, CREATE or SET");
  return parse_query(tokens);
}

}  // namespace

// All of a script's INSERTs run as one job, so a statement set changes nothing.
std::vector<Statement> parse_script(const Script& script) {
  Tokens tokens(script);
  std::vector<Statement> statements;
  while (tokens.peek().kind != Token::Kind::end) {
    if (tokens.accept(";") || tokens.accept("EXECUTE STATEMENT SET BEGIN") || tokens.accept("BEGIN STATEMENT SET") ||
        tokens.accept("END"))
      continue;
    statements.push_back(parse_statement(tokens));
    tokens.refuse_any({"EMIT CHANGES", "EMIT FINAL"}, "every query runs continuously, so leave it out");
    if (tokens.peek().kind != Token::Kind::end && !tokens.accept(";")) tokens.unexpected("the end of the statement");
  }
  return statements;
}

}  // namespace millrace::detail::sql
