// C++ callables as callbacks of the C interface. No exception passes through the library.
#ifndef ROPLAT_LINK_CALLBACK_H
#define ROPLAT_LINK_CALLBACK_H

#include <roplat.h>
#include <roplat/error.h>
#include <roplat/link/handle.h>

#include <exception>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

namespace roplat::detail {

inline roplat_string c_string(std::string_view text) noexcept { return {text.data(), text.size()}; }

inline std::string from_c(const roplat_string& text) { return {text.data, text.size}; }

/// Calls what returns either nothing or a result code.
template <typename Callback, typename Event>
roplat_result result_of(Callback& callback, const Event& event) {
  if constexpr (std::is_void_v<decltype(callback(event))>) {
    callback(event);
    return ROPLAT_OK;
  } else {
    return callback(event);
  }
}

/// Tells the library of the exception that is being handled.
[[gnu::cold]] inline roplat_result fail_with_exception() noexcept {
  try {
    throw;
  } catch (const Closed& error) {
    return roplat_fail(ROPLAT_CLOSED, error.what());
  } catch (const std::exception& error) {
    return roplat_fail(ROPLAT_FAILED, error.what());
  } catch (...) {
    return roplat_fail(ROPLAT_FAILED, "it threw something that is no std::exception");
  }
}

template <typename Owned>
void release(void* user) noexcept {
  delete static_cast<Owned*>(user);
}

/// Calls a C function that keeps a callback, and gives the new handle.
template <typename Event, typename Callback, typename Function, typename... Arguments>
roplat_handle* start(Callback callback, Function function, Arguments... arguments) {
  const auto call = [](void* user, const Event* event) noexcept {
    try {
      return result_of(*static_cast<Callback*>(user), *event);
    } catch (...) {
      return fail_with_exception();
    }
  };
  return create(function, arguments..., +call, new Callback(std::move(callback)),
                release<Callback>);
}

/// Calls a C function that shows events before it returns, and throws what `look` has thrown.
template <typename Event, typename Look, typename Function, typename... Arguments>
roplat_result visit(Look look, Function function, Arguments... arguments) {
  struct Visitor {
    Look& look;
    std::exception_ptr thrown;
  } visitor{look, nullptr};
  const auto call = [](void* user, const Event* event) noexcept {
    auto& own = *static_cast<Visitor*>(user);
    try {
      return result_of(own.look, *event);
    } catch (...) {
      own.thrown = std::current_exception();
      return ROPLAT_FAILED;
    }
  };
  const roplat_result code = function(arguments..., +call, &visitor);
  if (visitor.thrown) {
    std::rethrow_exception(visitor.thrown);
  }
  return code;
}

/// What `convert` makes of each event that a C function shows.
template <typename Event, typename Item, typename Function, typename... Arguments>
std::vector<Item> collect(Item (*convert)(const Event&), Function function,
                          Arguments... arguments) {
  std::vector<Item> items;
  const auto add = [&](const Event& event) { items.push_back(convert(event)); };
  check(detail::visit<Event>(add, function, arguments...));
  return items;
}

/// A watcher that hands `callback` what `convert` makes of each event.
template <typename Event, typename Item, typename Callback, typename Function,
          typename... Arguments>
link::Watcher watch(Item (*convert)(const Event&), Callback callback, Function function,
                    Arguments... arguments) {
  auto tell = [convert, callback = std::move(callback)](const Event& event) mutable {
    const Item item = convert(event);
    callback(item);
  };
  return link::Watcher(detail::start<Event>(std::move(tell), function, arguments...));
}

inline std::vector<std::string> texts(const link::Handle& of, roplat_text which) {
  return collect<roplat_string>(from_c, roplat_link_get_text, of.handle(), which);
}

}  // namespace roplat::detail

#endif
