#pragma once

#include <utility>

#include <boost/asio/awaitable.hpp>
#include <boost/asio/cancel_after.hpp>
#include <boost/asio/co_spawn.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/thread_pool.hpp>

#include <millrace/core/time.hpp>

// Asio takes seconds to compile, so millrace.hpp leaves this header out.
namespace millrace {
namespace detail {

inline boost::asio::thread_pool& asio_thread() {
  static boost::asio::thread_pool pool(1);
  return pool;
}

template <class F>
struct OnAsio {
  F coroutine;

  template <class Result, class Handler>
  static void spawn(boost::asio::awaitable<Result> call, Duration timeout, Handler handler) {
    boost::asio::post(asio_thread(), [call = std::move(call), timeout, handler = std::move(handler)]() mutable {
      boost::asio::co_spawn(asio_thread(), std::move(call), boost::asio::cancel_after(timeout, std::move(handler)));
    });
  }
};

}  // namespace detail

/// Lets an effect or a lookup be a function that returns a `boost::asio::awaitable`. All such coroutines share one
/// thread, so they need no locks among themselves, and must not block. A coroutine is cancelled at its timeout.
template <class F>
[[nodiscard]] detail::OnAsio<F> on_asio(F coroutine) {
  return {std::move(coroutine)};
}

}  // namespace millrace
