// The parameters of a node itself, and those of others.
#ifndef ROPLAT_LINK_PARAMETERS_H
#define ROPLAT_LINK_PARAMETERS_H

#include <roplat.h>
#include <roplat/error.h>
#include <roplat/link/callback.h>
#include <roplat/link/handle.h>
#include <roplat/link/value.h>
#include <roplat/span.h>
#include <roplat/timeout.h>

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace roplat {
namespace core {

/// Parameters by name.
using Values = std::map<std::string, Value>;

/// A parameter's name, type, default and limits.
struct Declaration {
  /// It has the type of its default. Its name has letters, digits, `_`, `-` and `.`.
  Declaration(std::string its_name, Value its_default)
      : name(std::move(its_name)), default_value(std::move(its_default)) {}

  /// Says what it is for, to tools.
  Declaration& Description(std::string text) {
    description = std::move(text);
    return *this;
  }

  /// Limits a number.
  Declaration& Range(double least, double most) {
    range = {least, most};
    return *this;
  }

  /// Limits a string.
  Declaration& OneOf(std::vector<std::string> texts) {
    allowed = std::move(texts);
    return *this;
  }

  /// Keeps its first value: the one from a file, or else the default.
  Declaration& ReadOnly() noexcept {
    read_only = true;
    return *this;
  }

  std::string name;
  Value default_value;
  std::string description;
  std::optional<std::pair<double, double>> range;
  std::vector<std::string> allowed;
  bool read_only = false;
};

/// A parameter as it was declared, and its value.
struct Definition {
  Declaration declaration;
  Value value;
};

}  // namespace core

namespace detail {

inline core::Values values_from_c(const roplat_parameter_list& list) {
  core::Values values;
  for (const roplat_parameter& item : Span<const roplat_parameter>(list.items, list.count)) {
    values.insert_or_assign(from_c(item.name), value_from_c(item.value));
  }
  return values;
}

inline core::Definition definition_from_c(const roplat_definition& known) {
  const roplat_declaration& given = known.declaration;
  core::Declaration declaration(from_c(given.name), value_from_c(given.default_value));
  declaration.description = from_c(given.description);
  declaration.read_only = given.read_only;
  if (given.has_range) {
    declaration.Range(given.least, given.most);
  }
  for (const roplat_string& text : Span<const roplat_string>(given.allowed, given.allowed_count)) {
    declaration.allowed.push_back(from_c(text));
  }
  return {std::move(declaration), value_from_c(known.value)};
}

template <typename T>
T get_parameter(const link::Handle& parameters, const std::string& name, Timeout timeout) {
  const auto values = collect(value_from_c, roplat_get_parameter, parameters.handle(), c_text(name),
                              value_type<T>(), timeout.nanos());
  return value_as<T>(values.at(0), name);
}

inline void set_parameters(const link::Handle& parameters, const core::Values& values,
                           Timeout timeout) {
  std::vector<roplat_parameter> items;
  items.reserve(values.size());
  for (const auto& [name, value] : values) {
    items.push_back({c_string(name), c_value(value)});
  }
  check(roplat_set_parameters(parameters.handle(), items.data(), items.size(), timeout.nanos()));
}

}  // namespace detail

namespace core {

/// The parameters of one's own node. A refusal throws `ROPLAT_INVALID_ARGUMENT` with its reason.
class Parameters : public link::Handle {
 public:
  using Handle::Handle;

  /// Takes first values from this node's table in a TOML file, as `ROPLAT_PARAMETERS` does.
  void Load(const std::string& path) const {
    detail::check(roplat_load_parameters(handle(), detail::c_text(path)));
  }

  /// Adds a parameter. Its value is the one from a loaded file, which must fit, or else its
  /// default.
  void Declare(const Declaration& given) const {
    std::vector<roplat_string> allowed;
    allowed.reserve(given.allowed.size());
    for (const std::string& text : given.allowed) {
      allowed.push_back(detail::c_string(text));
    }
    const auto [least, most] = given.range.value_or(std::pair(0.0, 0.0));
    const roplat_declaration declaration{detail::c_string(given.name),
                                         detail::c_value(given.default_value),
                                         detail::c_string(given.description),
                                         given.range.has_value(),
                                         least,
                                         most,
                                         allowed.data(),
                                         allowed.size(),
                                         given.read_only};
    detail::check(roplat_declare_parameter(handle(), &declaration));
  }

  /// A parameter's value, as a `bool`, a number, a `std::string`, a `ByteBuffer` or a `Value`.
  template <typename T = Value>
  T Get(const std::string& name) const {
    return detail::get_parameter<T>(*this, name, {});
  }

  /// All parameters at one moment.
  Values All() const {
    return detail::collect(detail::values_from_c, roplat_list_parameters, handle()).at(0);
  }

  /// Sets one parameter.
  void Set(const std::string& name, const Value& value) const { SetAll({{name, value}}); }

  /// Sets several parameters at one moment, or none if one of them cannot take its value.
  void SetAll(const Values& values) const { detail::set_parameters(*this, values, {}); }

  /// Calls `callback` after each change, by this node or another, with the `Values` that were set
  /// together.
  template <typename Callback>
  link::Watcher Watch(Callback callback) const {
    return detail::watch(detail::values_from_c, std::move(callback), roplat_watch_parameters,
                         handle());
  }
};

/// The parameters of another node, on any host. Its calls also throw the errors of a service call.
class RemoteParameters : public link::Handle {
 public:
  using Handle::Handle;

  /// One parameter's value.
  template <typename T = Value>
  T Get(const std::string& name, Timeout timeout = {}) const {
    return detail::get_parameter<T>(*this, name, timeout);
  }

  /// All parameters and their values at one moment.
  Values All(Timeout timeout = {}) const {
    Values values;
    for (const Definition& definition : Describe(timeout)) {
      values.emplace(definition.declaration.name, definition.value);
    }
    return values;
  }

  /// All parameters with their declarations, by name.
  std::vector<Definition> Describe(Timeout timeout = {}) const {
    return detail::collect(detail::definition_from_c, roplat_describe_parameters, handle(),
                           timeout.nanos());
  }

  /// Sets one parameter.
  void Set(const std::string& name, const Value& value, Timeout timeout = {}) const {
    SetAll({{name, value}}, timeout);
  }

  /// Sets several parameters at one moment, or none if one of them cannot take its value.
  void SetAll(const Values& values, Timeout timeout = {}) const {
    detail::set_parameters(*this, values, timeout);
  }
};

}  // namespace core
}  // namespace roplat

#endif
