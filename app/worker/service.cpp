#include <millrace/app/worker/service.hpp>

#include <cerrno>
#include <condition_variable>
#include <thread>

#include <millrace/app/cli/command_line.hpp>
#include <millrace/app/cluster/planning.hpp>
#include <millrace/app/worker/live_run.hpp>
#include <millrace/core/log.hpp>

namespace millrace {
namespace {

detail::Settings settings_of(const ServiceOptions& options) {
  std::vector<const char*> arguments{program_invocation_name, "run"};
  for (const std::string& flag : options.flags) arguments.push_back(flag.c_str());
  std::optional<detail::Settings> settings = detail::read_command_line({.oauth_token = options.oauth_token}, arguments);
  if (!settings) throw SetupError("--help starts no service");
  detail::apply_log_settings(*settings);
  return *std::move(settings);
}

template <class Argument>
void call_back(const std::function<void(Argument)>& callback, std::type_identity_t<Argument> argument) {
  try {
    if (callback) callback(argument);
  } catch (const std::exception& error) {
    detail::log::error(std::string("a service's callback has thrown: ") + error.what());
  } catch (...) {
    detail::log::error("a service's callback has thrown something that is not a std::exception");
  }
}

}  // namespace

class Service::Runner {
 public:
  Runner(const Topology& topology, ServiceOptions options)
      : topology_(topology),
        options_(std::move(options)),
        settings_(settings_of(options_)),
        handle_(detail::make_plan(topology.graph(), settings_), settings_, topology.metrics()),
        live_(std::in_place, topology_.graph(), settings_, handle_, true),
        http_address_(live_->listening_at()) {}

  void start() {
    thread_ = std::jthread([this] { run(); });
  }

  void stop() {
    stopping_ = true;
    std::unique_lock lock(mutex_);
    if (std::this_thread::get_id() != own_thread_) changed_.wait(lock, [&] { return ended_; });
  }

  bool wait_until_running(Duration timeout) {
    std::unique_lock lock(mutex_);
    changed_.wait_for(lock, std::min<Duration>(timeout, std::chrono::years(10)),
                      [&] { return ended_ || state() == WorkerState::running; });
    return state() == WorkerState::running;
  }

  [[nodiscard]] WorkerState state() const { return handle_.get()->status_registry.state; }
  [[nodiscard]] detail::Queries& queries() const { return handle_.lasting_queries(); }
  [[nodiscard]] const std::string& http_address() const { return http_address_; }

 private:
  void run() {
    change([&] { own_thread_ = std::this_thread::get_id(); });
    WorkerState last = WorkerState::stopped;
    try {
      if (live_->prepare(stopping_)) {
        live_->work({[&] { return stopping_.load(); }, [&](WorkerState state) { announce(state); },
                     [&](const Error& error) { report(error); }});
      }
    } catch (const Error& error) {
      last = WorkerState::failed;
      report(error);
    } catch (const std::exception& error) {
      last = WorkerState::failed;
      report(Error(error.what()));
    }
    live_.reset();
    queries().close();
    announce(last);
    change([&] { ended_ = true; });
  }

  void announce(WorkerState state) {
    change([&] { handle_.get()->status_registry.state = state; });
    call_back(options_.on_state, state);
  }

  void report(const Error& error) const {
    options_.on_error ? call_back(options_.on_error, error) : detail::log::error(error.what());
  }

  void change(detail::Callback<> make) {
    const std::scoped_lock lock(mutex_);
    make();
    changed_.notify_all();
  }

  Topology topology_;
  ServiceOptions options_;
  detail::Settings settings_;
  detail::CurrentHandle handle_;
  std::optional<detail::LiveRun> live_;
  std::string http_address_;
  std::atomic<bool> stopping_ = false;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::thread::id own_thread_;
  bool ended_ = false;
  std::jthread thread_;
};

Service::Service(const Topology& topology, ServiceOptions options)
    : runner_(std::make_unique<Runner>(topology, std::move(options))) {
  runner_->start();
}

Service::~Service() { stop(); }
void Service::stop() { runner_->stop(); }
WorkerState Service::state() const { return runner_->state(); }
bool Service::wait_until_running(Duration timeout) const { return runner_->wait_until_running(timeout); }
const std::string& Service::http_address() const { return runner_->http_address(); }
detail::Queries& Service::queries() const { return runner_->queries(); }

}  // namespace millrace
