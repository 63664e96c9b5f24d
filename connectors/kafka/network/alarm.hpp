#pragma once

#include <boost/asio/redirect_error.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/use_awaitable.hpp>

#include <millrace/core/time.hpp>

namespace millrace::detail::kafka {

/// Lets a coroutine sleep until another one on the same thread wakes it.
class Alarm {
 public:
  explicit Alarm(boost::asio::io_context& io) : timer_(io) {}

  boost::asio::awaitable<void> sleep(Duration longest) {
    timer_.expires_after(longest);
    boost::system::error_code woken;
    co_await timer_.async_wait(boost::asio::redirect_error(boost::asio::use_awaitable, woken));
  }
  void wake() { timer_.cancel(); }

 private:
  boost::asio::steady_timer timer_;
};

}  // namespace millrace::detail::kafka
