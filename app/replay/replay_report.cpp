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
  for (const auto& [texts, use] :
       {std::pair(&settings.inputs, FileSpec::Use::input), {&settings.outputs, FileSpec::Use::output}}) {
    for (const std::string& text : *texts) {
      if (text.find("=kafka:") != std::string::npos) continue;
      const FileSpec other = FileSpec::parse(text, use);
      if (!other.inherited && files::resolve_links(other.path) == files::resolve_links(report.path))
        throw SetupError(fmt::format("--report would overwrite {}", other.described(use)));
    }
  }
  return report;
}

}  // namespace

ReplayReport::ReplayReport(const Settings& settings, Environment& environment)
    : plan_(environment.plan), file_(report_file(settings)), recorder_(plan_, environment.clock, Trend::Keeps::all) {
  environment.listeners = {&snapshots_, &recorder_};
}

void ReplayReport::write(Worker& worker) {
  worker.publish_state();
  Queries queries(plan_, snapshots_, "");
  queries.open(snapshots_.tasks(), std::nullopt);
  std::string pages;
  for (const ReadableStore& store : queries.stores()) {
    if (store.values() == nullptr) continue;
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
