// Helpers for the C API's functions: checks of arguments, and exceptions turned into a status.
#pragma once

#include <new>
#include <span>
#include <system_error>

#include "base/error.h"
#include "runtime/context.h"

namespace wavecast::runtime {

// Stores the message for wavecast_last_error, and returns `status`.
wavecast_status set_last_error(wavecast_status status, std::string_view message) noexcept;

// Runs `body`, and lets no exception reach the C caller.
template <class Body>
wavecast_status guarded(Body body) noexcept {
  try {
    body();
    return WAVECAST_OK;
  } catch (const Error& error) {
    return set_last_error(error.status(), error.what());
  } catch (const std::bad_alloc&) {
    return set_last_error(WAVECAST_OUT_OF_MEMORY, "out of memory");
  } catch (const std::system_error& error) {
    return set_last_error(WAVECAST_IO_ERROR, error.what());
  } catch (const std::exception& error) {
    return set_last_error(WAVECAST_INTERNAL_ERROR, error.what());
  } catch (...) {
    return set_last_error(WAVECAST_INTERNAL_ERROR, "an unknown exception");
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
