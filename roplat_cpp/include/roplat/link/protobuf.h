// What Link needs of a protobuf message. It goes by the message's methods alone, so no header of
// protobuf is included, and a program without such messages needs none of it.
#ifndef ROPLAT_LINK_PROTOBUF_H
#define ROPLAT_LINK_PROTOBUF_H

#include <algorithm>
#include <memory>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#ifdef __cpp_concepts
#include <concepts>
#endif

#ifdef __cpp_concepts
namespace roplat::link {

template <typename T>
concept ProtobufMessage = requires(T msg, std::string* out, const void* data, int size) {
  { msg.SerializeToString(out) } -> std::same_as<bool>;
  { msg.ParseFromArray(data, size) } -> std::same_as<bool>;
};

}  // namespace roplat::link
#endif

namespace roplat::detail {

template <template <typename> typename Use, typename T, typename = void>
inline constexpr bool kAllows = false;
template <template <typename> typename Use, typename T>
inline constexpr bool kAllows<Use, T, std::void_t<Use<T>>> = true;

template <typename T>
using Protobuf = decltype(std::declval<T&>().SerializeToString(std::declval<std::string*>()) &&
                          std::declval<T&>().ParseFromArray(std::declval<const void*>(), 0));
template <typename T>
using WritingInPlace = decltype(std::declval<const T&>().SerializeWithCachedSizesToArray(nullptr));
template <typename T>
using Naming = decltype(std::declval<const T&>().GetTypeName());
template <typename T>
using Reflecting = decltype(T::GetReflection()->GetMessageFactory());

/// Converts to a pointer to the object's own class, which need not be defined here.
struct WholeObject {
  void* object;

  template <typename Class>
  operator Class*() const noexcept {  // NOLINT(misc-explicit-constructor)
    return static_cast<Class*>(object);
  }
};

/// Adds `file` to `files` after its imports, unless it is there.
template <typename File>
// NOLINTNEXTLINE(misc-no-recursion): imports have no cycles.
void add_with_imports(const File* file, std::vector<const File*>& files) {
  if (std::find(files.begin(), files.end(), file) == files.end()) {
    for (int index = 0; index < file->dependency_count(); ++index) {
      add_with_imports(file->dependency(index), files);
    }
    files.push_back(file);
  }
}

/// The encoded FileDescriptorSet with the file of `T` and its imports.
template <typename T>
std::string descriptor_set() {
  const auto* own = T::descriptor()->file();
  std::vector<decltype(own)> files;
  add_with_imports(own, files);

  using Pool = std::decay_t<decltype(*own->pool())>;
  const auto* type =
      Pool::generated_pool()->FindMessageTypeByName("google.protobuf.FileDescriptorSet");
  const auto* blank = T::GetReflection()->GetMessageFactory()->GetPrototype(type);
  const std::unique_ptr<std::decay_t<decltype(*blank)>> set(blank->New());
  for (const auto* file : files) {
    auto* added = set->GetReflection()->AddMessage(set.get(), type->FindFieldByName("file"));
    const WholeObject description{dynamic_cast<void*>(added)};
    file->CopyTo(description);
    file->CopyJsonNameTo(description);
  }
  return set->SerializeAsString();
}

}  // namespace roplat::detail

#endif
