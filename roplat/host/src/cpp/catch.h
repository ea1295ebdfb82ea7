// Has cxx turn whatever a node throws into an error. By itself it catches only std::exception.
#ifndef ROPLAT_HOST_CATCH_H
#define ROPLAT_HOST_CATCH_H

#include <exception>

namespace rust::behavior {

template <typename Try, typename Fail>
void trycatch(Try&& call, Fail&& fail) noexcept {
  try {
    call();
  } catch (const std::exception& exception) {
    fail(exception.what());
  } catch (const char* text) {
    fail(text);
  } catch (...) {
    fail("it threw something that is no std::exception");
  }
}

}  // namespace rust::behavior

#endif
