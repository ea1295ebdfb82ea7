// Channels between processes. Either side may start first, and opening never waits.
#ifndef ROPLAT_COMM_IPC_H
#define ROPLAT_COMM_IPC_H

#include <roplat.h>
#include <roplat/comm/readers.h>
#include <roplat/comm/writers.h>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>

namespace roplat::ipc {

/// The directory in which ends meet, and the settings of the ends that are opened through it. Each
/// setter gives a changed copy. Wherever a channel's name is taken, its URI will do.
class [[nodiscard]] Rendezvous {
 public:
  /// Meets in this directory, and not in `ROPLAT_RUNTIME_DIR` or `/dev/shm/roplat-<uid>`.
  static Rendezvous in_dir(std::string directory) {
    Rendezvous rendezvous;
    rendezvous.directory_ = std::move(directory);
    return rendezvous;
  }

  /// Shares the directory with the users of a group, as `ROPLAT_RUNTIME_GROUP` does.
  Rendezvous group(std::uint32_t gid) const {
    return with(&roplat_options::share_with_group, true).with(&roplat_options::group, gid);
  }

  /// How many messages a ring holds. Only the producer's setting counts.
  Rendezvous capacity(std::size_t messages) const {
    return with(&roplat_options::capacity, positive(messages, "capacity must be at least 1"));
  }

  /// The size of variable payloads to make room for at once. Only the writer's setting counts.
  Rendezvous payload_bytes(std::size_t bytes) const {
    return with(&roplat_options::payload_bytes, bytes);
  }

  /// How many past messages are kept for an observer.
  Rendezvous history(std::size_t messages) const {
    return with(&roplat_options::history, positive(messages, "history must be at least 1"));
  }

  /// Opens the writing end of a ring.
  template <typename T>
  comm::Producer<T> producer(const std::string& name) const {
    return open<comm::Producer<T>>(name);
  }

  /// Opens the reading end of a ring.
  template <typename T = comm::Untyped>
  comm::Consumer<T> consumer(const std::string& name) const {
    return open<comm::Consumer<T>>(name);
  }

  /// Opens the writing end of a latest-value channel.
  template <typename T>
  comm::Publisher<T> publisher(const std::string& name) const {
    return open<comm::Publisher<T>>(name);
  }

  /// Opens a reading end of a latest-value channel.
  template <typename T = comm::Untyped>
  comm::Subscriber<T> subscriber(const std::string& name) const {
    return open<comm::Subscriber<T>>(name);
  }

  /// Opens an observer of a channel of either kind.
  template <typename T = comm::Untyped>
  comm::Observer<T> observer(const std::string& name) const {
    return open<comm::Observer<T>>(name);
  }

 private:
  /// The C interface would take zero for the default.
  static std::size_t positive(std::size_t setting, const char* refusal) {
    if (setting == 0) {
      detail::fail(ROPLAT_INVALID_ARGUMENT, refusal);
    }
    return setting;
  }

  template <typename Setting>
  Rendezvous with(Setting roplat_options::* setting, Setting value) const {
    Rendezvous changed = *this;
    changed.options_.*setting = value;
    return changed;
  }

  template <typename Opened>
  Opened open(const std::string& name) const {
    roplat_options options = options_;
    options.directory = directory_ ? detail::c_text(*directory_) : nullptr;
    const std::string layout = comm::layout<typename Opened::Carried>();
    roplat_end* end = nullptr;
    detail::check(
        roplat_open(detail::c_text(name), Opened::kRole, detail::c_layout(layout), &options, &end));
    return Opened(detail::Unchecked(), end);
  }

  std::optional<std::string> directory_;
  roplat_options options_{};
};

/// Opens the writing end of a ring, with default settings.
template <typename T>
comm::Producer<T> producer(const std::string& name) {
  return Rendezvous().producer<T>(name);
}

/// Opens the reading end of a ring, with default settings.
template <typename T = comm::Untyped>
comm::Consumer<T> consumer(const std::string& name) {
  return Rendezvous().consumer<T>(name);
}

/// Opens the writing end of a latest-value channel, with default settings.
template <typename T>
comm::Publisher<T> publisher(const std::string& name) {
  return Rendezvous().publisher<T>(name);
}

/// Opens a reading end of a latest-value channel, with default settings.
template <typename T = comm::Untyped>
comm::Subscriber<T> subscriber(const std::string& name) {
  return Rendezvous().subscriber<T>(name);
}

/// Opens an observer of a channel of either kind, with default settings.
template <typename T = comm::Untyped>
comm::Observer<T> observer(const std::string& name) {
  return Rendezvous().observer<T>(name);
}

}  // namespace roplat::ipc

#endif
