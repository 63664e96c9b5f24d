#include <millrace/app/replay/replay_report.hpp>

#include <fmt/format.h>

#include <millrace/app/http/overview.hpp>
#include <millrace/app/http/page.hpp>
#include <millrace/app/http/store_routes.hpp>
#include <millrace/engine/metrics/recorder.hpp>

namespace millrace::detail {
namespace {

using files::FileSpec;

FileSpec report_file(const Settings& settings) {
  const FileSpec report = FileSpec::plain(settings.report, FileSpec::Use::output);
  if (report.inherited == 1) throw SetupError("--report needs a file, since results go to standard output");
  const auto check = [&](const FileSpec& other, FileSpec::Use use) {
    if (!other.inherited && files::resolve_links(other.path) == files::resolve_links(report.path))
      throw SetupError(fmt::format("--report would overwrite {}", other.described(use)));
  };
  for (const std::string& text : settings.inputs) {
    for (const FileSpec& input : FileSpec::parse_input(text)) check(input, FileSpec::Use::input);
  }
  for (const std::string& text : settings.outputs) {
    if (text.find("=kafka:") == std::string::npos) check(FileSpec::parse_output(text), FileSpec::Use::output);
  }
  return report;
}

}  // namespace

ReplayReport::ReplayReport(const Settings& settings, Environment& environment)
    : plan_(environment.plan),
      file_(report_file(settings)),
      recorder_(plan_, environment.clock, ResultLog::replay_bytes) {
  environment.listeners = {&snapshots_, &recorder_};
}

void ReplayReport::write(Worker& worker) {
  worker.publish_state();
  Queries queries(plan_, snapshots_, "");
  queries.open(snapshots_.tasks(), std::nullopt);
  std::string pages;
  for (const ReadableStore& store : queries.stores()) {
    // A join's store has whole input records, with fields that the results may leave out on purpose.
    if (store.values() == nullptr || store.description->types == typeid(OnlyAsJson)) continue;
    pages += fmt::format(R"({}"{}":{})", pages.empty() ? "" : ",", store.name(),
                         read_page(queries, Target("/stores/" + store.name()), Urgency::none).body);
  }
  const std::string all =
      overview(plan_, queries, {"replay", "stopped", "", make_report(worker, &recorder_)}, "", false);
  file_.line() += page(fmt::format(R"({{"overview":{},"pages":{{{}}}}})", all, pages));
  file_.end_line();
  file_.close();
  file_.publish();
}

}  // namespace millrace::detail
