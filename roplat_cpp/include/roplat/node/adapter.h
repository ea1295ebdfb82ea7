// Holds a class against its Rust declaration, and makes it a host::Node. Generated glue uses this.
#ifndef ROPLAT_NODE_ADAPTER_H
#define ROPLAT_NODE_ADAPTER_H

#include <roplat/node/bridge.h>
#include <roplat/node/shapes.h>

#include <cstddef>
#include <optional>
#include <string>
#include <tuple>
#include <type_traits>
#include <utility>

namespace roplat::host {

template <typename... Types>
struct Values {};

/// The result and the parameters of a method.
template <typename R, typename... P>
struct Signature {
  using Result = std::decay_t<R>;
  using Parameters = Values<P...>;
};

template <typename R, typename C, typename... P>
Signature<R, P...> signature_of(R (C::*)(P...));
template <typename R, typename C, typename... P>
Signature<R, P...> signature_of(R (C::*)(P...) const);
template <typename R, typename... P>
Signature<R, P...> signature_of(R (*)(P...));

/// `Operation<Types...>`, or `void` if that does not compile.
template <typename Void, template <typename...> typename Operation, typename... Types>
struct Attempt : std::false_type {
  using Type = void;
};
template <template <typename...> typename Operation, typename... Types>
struct Attempt<std::void_t<Operation<Types...>>, Operation, Types...> : std::true_type {
  using Type = Operation<Types...>;
};

template <typename C>
using ResultOfProcess = typename decltype(signature_of(&C::process))::Result;
template <typename C>
using ParametersOfProcess = typename decltype(signature_of(&C::process))::Parameters;
template <typename C>
using CallOfInit = decltype(std::declval<C&>().on_init());
template <typename C>
using CallOfShutdown = decltype(std::declval<C&>().on_shutdown());
template <typename C>
using AddressOfInit = decltype(&C::on_init);
template <typename C>
using AddressOfShutdown = decltype(&C::on_shutdown);
/// The braces refuse a narrowing conversion.
template <typename C, typename... Arguments>
using Construction = decltype(C{std::declval<Arguments>()...});

/// Whether a hook is `void hook()`, or is not there at all.
template <typename Call, typename Address>
inline constexpr bool kIsHook = Call::value ? std::is_void_v<typename Call::Type> : !Address::value;

/// How to read a parameter of type `P`.
template <typename Shape, typename P>
using Parameter = std::conditional_t<Convert<Shape, P>::value, Convert<Shape, P>,
                                     Convert<Shape, std::decay_t<P>>>;
template <typename Shape, typename P>
using Read = decltype(Parameter<Shape, P>::read(std::declval<Slot>()));

template <typename Shape, typename P>
constexpr bool takes() {
  if constexpr (Parameter<Shape, P>::value) {
    return std::is_convertible_v<Read<Shape, P>, P>;
  } else {
    return false;
  }
}

/// Passes slots of these shapes to parameters of these types.
template <typename Shapes, typename Parameters, typename = void>
struct Inputs : std::false_type {};

template <typename... Shapes, typename... P>
struct Inputs<Values<Shapes...>, Values<P...>, std::enable_if_t<sizeof...(Shapes) == sizeof...(P)>>
    : std::bool_constant<(takes<Shapes, P>() && ...)> {
  template <typename Function>
  static auto call(const Slot* slots, Function function) {
    return std::apply(function, read(slots, std::index_sequence_for<P...>()));
  }

  template <std::size_t... Index>
  static auto read([[maybe_unused]] const Slot* slots, std::index_sequence<Index...> /*unused*/) {
    // Braces read from left to right, which is the order on the bus.
    return std::tuple<Read<Shapes, P>...>{Parameter<Shapes, P>::read(slots[Index])...};
  }
};

/// Writes a result to slots of these shapes: `void` to none, and a tuple to several.
template <typename Shapes, typename Result, typename = void>
struct Outputs : std::false_type {};

template <>
struct Outputs<Values<>, void> : std::true_type {};

template <typename Shape, typename Result>
struct Outputs<Values<Shape>, Result> : std::bool_constant<Convert<Shape, Result>::value> {
  template <typename Same>
  static void write(Same& result, Slot* slots) {
    Convert<Shape, Result>::write(result, *slots);
  }
};

template <typename... Shapes, typename... T>
struct Outputs<Values<Shapes...>, std::tuple<T...>,
               std::enable_if_t<sizeof...(Shapes) == sizeof...(T) && (sizeof...(T) > 1)>>
    : std::bool_constant<(Convert<Shapes, T>::value && ...)> {
  static void write(std::tuple<T...>& result, Slot* slots) {
    std::apply([&](T&... values) { (Convert<Shapes, T>::write(values, *slots++), ...); }, result);
  }
};

/// Lets a value be made in place in a std::optional, so that it need not be movable.
template <typename T>
struct InPlace {
  template <typename Make>
  InPlace(std::in_place_t /*unused*/, Make make) : value(make()) {}

  T value;
};

template <typename Class, typename Arguments, typename Input, typename Output>
class Adapter;

/// The glue asserts each `k…` with a message of its own. While one is false, nothing else fails.
template <typename Class, typename... A, typename... I, typename... O>
class Adapter<Class, Values<A...>, Values<I...>, Values<O...>> final : public Node {
  using Process = Attempt<void, ResultOfProcess, Class>;
  using Result = typename Process::Type;
  using In = Inputs<Values<I...>, typename Attempt<void, ParametersOfProcess, Class>::Type>;
  using Out = Outputs<Values<O...>, Result>;
  using Init = Attempt<void, CallOfInit, Class>;
  using Shutdown = Attempt<void, CallOfShutdown, Class>;

 public:
  static constexpr bool kConstructs =
      Attempt<void, Construction, Class, typename A::Plain...>::value;
  static constexpr bool kHasProcess = Process::value;
  static constexpr bool kTakes = !kHasProcess || In::value;
  static constexpr bool kGives = !kHasProcess || Out::value;
  static constexpr bool kHasHooks = kIsHook<Init, Attempt<void, AddressOfInit, Class>> &&
                                    kIsHook<Shutdown, Attempt<void, AddressOfShutdown, Class>>;

  void describe([[maybe_unused]] std::string& text) const override {
    (A::describe(text), ...);
    (I::describe(text), ...);
    (O::describe(text), ...);
  }

  void construct([[maybe_unused]] const Slot* arguments) override {
    if constexpr (kConstructs) {
      object_.emplace(std::in_place, [&] {
        return Inputs<Values<A...>, Values<typename A::Plain...>>::call(
            arguments,
            [](auto&&... values) { return Class{std::forward<decltype(values)>(values)...}; });
      });
    }
  }

  void on_init() override {
    if constexpr (Init::value) {
      object().on_init();
    }
  }

  void process([[maybe_unused]] const Slot* inputs, [[maybe_unused]] Slot* outputs) override {
    if constexpr (In::value && Out::value) {
      const auto run = [&] {
        return In::call(inputs, [this](auto&&... values) {
          return object().process(std::forward<decltype(values)>(values)...);
        });
      };
      if constexpr (sizeof...(O) == 0) {
        run();
      } else {
        Out::write(result_.emplace(std::in_place, run).value, outputs);
      }
    }
  }

  void on_shutdown() override {
    if constexpr (Shutdown::value) {
      object().on_shutdown();
    }
  }

 private:
  // NOLINTNEXTLINE(bugprone-unchecked-optional-access): Rust calls `construct` first.
  Class& object() { return object_->value; }

  std::optional<InPlace<Class>> object_;
  std::optional<InPlace<std::conditional_t<std::is_void_v<Result>, bool, Result>>> result_;
};

}  // namespace roplat::host

#endif
