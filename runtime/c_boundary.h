// What the C API's functions share.
#pragma once

#include <new>
#include <span>
#include <system_error>

#include "jit/error.h"
#include "runtime/context.h"

namespace wavecast::runtime {

// Keeps the message for wavecast_last_error.
wavecast_status remember(wavecast_status status, std::string_view message) noexcept;

template <class Body>
wavecast_status guarded(Body body) noexcept {
  try {
    body();
    return WAVECAST_OK;
  } catch (const Error& error) {
    return remember(error.status(), error.what());
  } catch (const std::bad_alloc&) {
    return remember(WAVECAST_OUT_OF_MEMORY, "out of memory");
  } catch (const std::system_error& error) {
    return remember(WAVECAST_IO_ERROR, error.what());
  } catch (const std::exception& error) {
    return remember(WAVECAST_INTERNAL_ERROR, error.what());
  } catch (...) {
    return remember(WAVECAST_INTERNAL_ERROR, "an unknown exception");
  }
}

template <class T>
T* required(T* pointer, std::string_view name) {
  if (pointer == nullptr) reject("the argument '{}' is null", name);
  return pointer;
}

inline Context& unwrap(wavecast_context* context) {
  return *reinterpret_cast<Context*>(required(context, "context"));
}

template <class T>
std::span<const T> array_of(const T* first, size_t count, std::string_view name) {
  return {count == 0 ? nullptr : required(first, name), count};
}

}  // namespace wavecast::runtime
