// wavecast's C++ API: a header-only layer over wavecast.h, whose rules on threads and ownership
// hold here too. Failures are thrown as wavecast::Error.
#ifndef WAVECAST_WAVECAST_HPP
#define WAVECAST_WAVECAST_HPP

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "wavecast/wavecast.h"

namespace wavecast {

class Error : public std::runtime_error {
 public:
  Error(wavecast_status status, const std::string& message)
      : std::runtime_error(message), status_(status) {}
  [[nodiscard]] wavecast_status status() const { return status_; }

 private:
  wavecast_status status_;
};

inline void throw_if_failed(wavecast_status status) {
  if (status != WAVECAST_OK) throw Error(status, wavecast_last_error());
}

inline constexpr wavecast_device kCpu{WAVECAST_DEVICE_CPU, 0};

// `target` decides what "fp8" and "bf8" mean.
inline wavecast_format format_from_name(const std::string& name, const char* target = nullptr) {
  wavecast_format format{};
  throw_if_failed(wavecast_format_from_name(name.c_str(), target, &format));
  return format;
}

// A view of the caller's memory. It owns only its shape and strides.
class Tensor {
 public:
  Tensor(const void* data, wavecast_format format, std::vector<int64_t> shape,
         wavecast_device device = kCpu)
      : data_(const_cast<void*>(data)),
        device_(device),
        format_(format),
        shape_(std::move(shape)) {}

  // Both count elements.
  [[nodiscard]] Tensor strided(std::vector<int64_t> strides, int64_t offset = 0) const {
    if (strides.size() != shape_.size()) {
      throw Error(WAVECAST_INVALID_ARGUMENT, "a tensor needs one stride for each of its axes");
    }
    Tensor view = *this;
    view.strides_ = std::move(strides);
    view.offset_ = offset;
    return view;
  }

  // Elements under 8 bits are held one per byte.
  [[nodiscard]] Tensor unpacked() const {
    Tensor view = *this;
    view.flags_ |= WAVECAST_TENSOR_UNPACKED;
    return view;
  }

  // The result points into this object.
  operator wavecast_tensor() const {
    return {data_,         device_,
            format_,       static_cast<int32_t>(shape_.size()),
            shape_.data(), strides_.empty() ? nullptr : strides_.data(),
            offset_,       flags_};
  }

 private:
  void* data_;
  wavecast_device device_;
  wavecast_format format_;
  std::vector<int64_t> shape_;
  std::vector<int64_t> strides_;
  int64_t offset_ = 0;
  uint64_t flags_ = 0;
};

// See wavecast_counter.
struct CounterValue {
  uint64_t value = 0;
  const uint64_t* pointer = nullptr;
};

struct CastOptions {
  wavecast_round round = WAVECAST_ROUND_DEFAULT;
  std::optional<bool> saturate = std::nullopt;
  CounterValue seed = {};
  CounterValue offset = {};
  bool portable = false;
};

inline wavecast_scalar counter(const char* name, uint64_t value,
                               const uint64_t* pointer = nullptr) {
  return {name, WAVECAST_SCALAR_COUNTER, {{value, pointer}}};
}

// A handle that is valid while its context lives.
class Kernel {
 public:
  explicit Kernel(wavecast_kernel* handle) : handle_(handle) {}

  void launch(std::initializer_list<wavecast_tensor> inputs,
              std::initializer_list<wavecast_tensor> outputs,
              std::initializer_list<wavecast_scalar> scalars = {}, void* stream = nullptr) const {
    const wavecast_launch_args args{sizeof(args),    inputs.begin(), inputs.size(),
                                    outputs.begin(), outputs.size(), scalars.begin(),
                                    scalars.size(),  stream};
    throw_if_failed(wavecast_launch(handle_, &args));
  }

  [[nodiscard]] wavecast_kernel* get() const { return handle_; }

 private:
  wavecast_kernel* handle_;
};

struct WarmCounts {
  size_t compiled = 0;
  size_t cached = 0;
};

class Context {
 public:
  // struct_size is filled in here.
  explicit Context(wavecast_context_options options = {}) {
    options.struct_size = sizeof(options);
    wavecast_context* handle = nullptr;
    throw_if_failed(wavecast_context_create(&options, &handle));
    handle_.reset(handle);
  }

  [[nodiscard]] wavecast_device find_device(const char* name = nullptr) const {
    wavecast_device device{};
    throw_if_failed(wavecast_find_device(get(), name, &device));
    return device;
  }

  void cast(const wavecast_tensor& input, const wavecast_tensor& output,
            const CastOptions& options = {}, void* stream = nullptr) const {
    wavecast_saturate saturate = WAVECAST_SATURATE_DEFAULT;
    if (options.saturate) {
      saturate = *options.saturate ? WAVECAST_SATURATE_ON : WAVECAST_SATURATE_OFF;
    }
    const wavecast_cast_options raw{sizeof(raw),
                                    options.round,
                                    saturate,
                                    {options.seed.value, options.seed.pointer},
                                    {options.offset.value, options.offset.pointer},
                                    options.portable ? 1 : 0};
    throw_if_failed(wavecast_cast(get(), &input, &output, &raw, stream));
  }

  [[nodiscard]] Kernel prepare(const std::string& spec, wavecast_device device = kCpu) const {
    wavecast_kernel* kernel = nullptr;
    throw_if_failed(wavecast_prepare(get(), spec.c_str(), device, &kernel));
    return Kernel(kernel);
  }

  // NOLINTNEXTLINE(modernize-use-nodiscard): the counts are only a report.
  WarmCounts warm(const std::string& specs, const std::string& target) const {
    WarmCounts counts;
    throw_if_failed(
        wavecast_warm(get(), specs.c_str(), target.c_str(), &counts.compiled, &counts.cached));
    return counts;
  }

  [[nodiscard]] wavecast_context* get() const { return handle_.get(); }

 private:
  struct Destroy {
    void operator()(wavecast_context* context) const { wavecast_context_destroy(context); }
  };
  std::unique_ptr<wavecast_context, Destroy> handle_;
};

}  // namespace wavecast

#endif
