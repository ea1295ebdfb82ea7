// What topics and services can carry.
#ifndef ROPLAT_LINK_MESSAGE_H
#define ROPLAT_LINK_MESSAGE_H

#include <roplat.h>
#include <roplat/error.h>
#include <roplat/layout.h>
#include <roplat/link/callback.h>
#include <roplat/link/protobuf.h>
#include <roplat/span.h>

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <iterator>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

namespace roplat {
namespace link {

/// Bytes with no meaning. An endpoint of bytes matches every type.
using ByteBuffer = std::vector<std::uint8_t>;
/// The same where they lie, and so only during a callback.
using ByteView = Span<const std::uint8_t>;

/// How the bytes of a message are to be read.
enum class Encoding : std::uint8_t {
  Bytes = ROPLAT_ENCODING_BYTES,
  Text = ROPLAT_ENCODING_TEXT,
  Protobuf = ROPLAT_ENCODING_PROTOBUF,
  Transparent = ROPLAT_ENCODING_TRANSPARENT,
  Custom = ROPLAT_ENCODING_CUSTOM,
};

/// What an endpoint announces of its messages.
struct MessageType {
  Encoding encoding = Encoding::Bytes;
  /// For protobuf the full name, such as `openember.msgs.node.v1.NodeHeartbeat`.
  std::string name;
  /// What a tool needs to decode the bytes: a FileDescriptorSet, or the text of a layout.
  std::string schema;
};

}  // namespace link

namespace detail {

template <typename T>
struct TransparentTraits {
  static link::MessageType Type() { return {link::Encoding::Transparent, {}, Layout<T>::text()}; }
  static Span<const T> Serialize(const T& message) noexcept { return {&message, 1}; }
  /// The library has checked the bytes. There are none if the message has no fields.
  static bool Parse(link::ByteView bytes, T& message) noexcept {
    std::memcpy(static_cast<void*>(&message), bytes.data(), bytes.size());
    return true;
  }
};

template <typename T>
struct ProtobufTraits {
  static link::MessageType Type() {
    if constexpr (kAllows<Reflecting, T>) {
      return {link::Encoding::Protobuf, std::string(T().GetTypeName()), descriptor_set<T>()};
    } else if constexpr (kAllows<Naming, T>) {
      return {link::Encoding::Protobuf, std::string(T().GetTypeName()), {}};
    } else {
      return {};
    }
  }

  static auto Serialize(const T& message) {
    if constexpr (kAllows<WritingInPlace, T>) {
      if (!message.IsInitialized()) {
        fail(ROPLAT_INVALID_ARGUMENT, "the message lacks a required field");
      }
      const auto write = [](const void* from, void* bytes, std::size_t /*size*/) noexcept {
        static_cast<const T*>(from)->SerializeWithCachedSizesToArray(
            static_cast<std::uint8_t*>(bytes));
      };
      return roplat_payload{&message, message.ByteSizeLong(), write};
    } else {
      std::string bytes;
      if (!message.SerializeToString(&bytes)) {
        fail(ROPLAT_INVALID_ARGUMENT, "the message cannot be serialised");
      }
      return bytes;
    }
  }

  static bool Parse(link::ByteView bytes, T& message) {
    return message.ParseFromArray(bytes.data(), static_cast<int>(bytes.size()));
  }
};

}  // namespace detail

namespace link {

/// How a `T` becomes bytes, and back. Specialise it for a type of your own, with:
///
///     static MessageType Type();
///     static std::string Serialize(const T&);  // or anything else with data() and size()
///     static bool Parse(ByteView, T&);         // The T may hold an earlier message.
template <typename T>
struct MessageTraits : std::conditional_t<detail::kAllows<detail::Protobuf, T>,
                                          detail::ProtobufTraits<T>, detail::TransparentTraits<T>> {
};

template <>
struct MessageTraits<std::string> {
  static MessageType Type() { return {Encoding::Text, {}, {}}; }
  static std::string_view Serialize(const std::string& text) noexcept { return text; }
  static bool Parse(ByteView bytes, std::string& text) {
    text.assign(reinterpret_cast<const char*>(bytes.data()), bytes.size());
    return true;
  }
};

template <>
struct MessageTraits<ByteView> {
  static MessageType Type() { return {}; }
  static ByteView Serialize(ByteView bytes) noexcept { return bytes; }
  static bool Parse(ByteView bytes, ByteView& view) noexcept {
    view = bytes;
    return true;
  }
};

template <>
struct MessageTraits<ByteBuffer> {
  static MessageType Type() { return {}; }
  static ByteView Serialize(const ByteBuffer& buffer) noexcept { return buffer; }
  static bool Parse(ByteView bytes, ByteBuffer& buffer) {
    buffer.assign(bytes.begin(), bytes.end());
    return true;
  }
};

}  // namespace link

namespace detail {

template <typename T>
inline constexpr bool kIsTransparent =
    std::is_base_of_v<TransparentTraits<T>, link::MessageTraits<T>>;

inline roplat_type c_type(const link::MessageType& type) noexcept {
  return {static_cast<std::uint32_t>(type.encoding), c_string(type.name), c_string(type.schema)};
}

inline roplat_payload c_payload(const roplat_payload& payload) noexcept { return payload; }

template <typename Items>
roplat_payload c_payload(const Items& items) noexcept {
  return {std::data(items), std::size(items) * sizeof(*std::data(items)), nullptr};
}

/// Calls `send` with the payload of `message`.
template <typename T, typename Send>
roplat_result with_payload(const T& message, const Send& send) {
  const auto& serialised = link::MessageTraits<T>::Serialize(message);
  const roplat_payload payload = detail::c_payload(serialised);
  return send(&payload);
}

template <typename T>
roplat_result parse(const void* data, std::size_t size, T& message) {
  const link::ByteView bytes(static_cast<const std::uint8_t*>(data), size);
  return link::MessageTraits<T>::Parse(bytes, message)
             ? ROPLAT_OK
             : roplat_fail(ROPLAT_MALFORMED, "they do not parse");
}

/// Shows bytes as a `T`. It keeps the last one, whose memory then serves the next.
template <typename T, bool = kIsTransparent<T>>
struct Decoder {
  template <typename Event, typename Look>
  roplat_result show(const Event& event, const Look& look) {
    const roplat_result code = detail::parse(event.data, event.size, message);
    if (code == ROPLAT_OK) {
      look(message);
    }
    return code;
  }

  T message{};
};

template <typename T>
struct Decoder<T, true> {
  template <typename Event, typename Look>
  roplat_result show(const Event& event, const Look& look) const {
    look(*static_cast<const T*>(event.data));
    return ROPLAT_OK;
  }
};

}  // namespace detail
}  // namespace roplat

#endif
