// wavecast._native: the C API, with the GIL released around each call that can take time.
// wavecast/_native.pyi has the module's types.
#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/array.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>
#include <pthread.h>
#include <unistd.h>

#include <atomic>
#include <mutex>
#include <span>

#include "wavecast/wavecast.hpp"

namespace wavecast::python {
namespace {

namespace nb = nanobind;

using Sizes = std::vector<int64_t>;
using Device = std::pair<int32_t, int32_t>;
// A tensor without its address: the device, format, shape, strides (empty if contiguous), and
// whether elements of under 8 bits take a byte each.
using View = std::tuple<Device, wavecast_format, Sizes, Sizes, bool>;
// A scalar's name, its value, and an address to read it from instead (or 0).
template <class Value>
using Scalar = std::tuple<std::string, Value, uintptr_t>;

template <class T>
T* pointer(uintptr_t address) {
  return reinterpret_cast<T*>(address);  // NOLINT(performance-no-int-to-ptr)
}

std::vector<wavecast_tensor> tensors_of(const std::vector<View>& views) {
  std::vector<wavecast_tensor> tensors;
  tensors.reserve(views.size());
  for (const auto& [device, format, shape, strides, is_unpacked] : views) {
    if (!strides.empty() && strides.size() != shape.size()) {
      throw Error(WAVECAST_INVALID_ARGUMENT, "a stride is missing");
    }
    tensors.push_back({.device = {device.first, device.second},
                       .format = format,
                       .ndim = static_cast<int32_t>(shape.size()),
                       .shape = shape.data(),
                       .strides = strides.empty() ? nullptr : strides.data(),
                       .flags = is_unpacked ? uint64_t{WAVECAST_TENSOR_UNPACKED} : 0});
  }
  return tensors;
}

// Holds log messages until a call ends, and then hands them to Python's `logging`. A log sink that
// took the GIL itself could deadlock.
class LogQueue {
 public:
  static void add(void* self, int32_t level, const char* message) {
    auto& queue = *static_cast<LogQueue*>(self);
    const std::scoped_lock lock(queue.mutex_);
    queue.waiting_.emplace_back(level, message);
    queue.has_any_ = true;
  }

  void flush() {
    if (!has_any_.exchange(false)) return;
    std::unique_lock lock(mutex_);
    const auto taken = std::exchange(waiting_, {});
    lock.unlock();
    const nb::object logger = nb::module_::import_("logging").attr("getLogger")("wavecast");
    for (const auto& [level, message] : taken) logger.attr("log")(10 * level, decode_utf8(message));
  }

  static nb::object decode_utf8(const std::string& bytes) {
    return nb::bytes(bytes.data(), bytes.size()).attr("decode")("utf-8", "replace");
  }

  // For pthread_atfork, so that a forked child does not find the mutex taken.
  void lock() { mutex_.lock(); }
  void unlock() { mutex_.unlock(); }

 private:
  std::mutex mutex_;
  std::atomic<bool> has_any_ = false;
  std::vector<std::pair<int32_t, std::string>> waiting_;
};

// Never destroyed, since a daemon thread may log while the process exits.
LogQueue& log_queue = *new LogQueue;  // NOLINT(bugprone-throwing-static-initialization)

// While the interpreter exits, a thread that asks for the GIL is ended by a forced unwind, which
// would abort the process in a noexcept frame. Such a thread sleeps here until the process is gone.
void take_gil(PyThreadState* state) {
  try {
    PyEval_RestoreThread(state);
  } catch (...) {
    while (true) pause();
  }
}

template <class Body>
auto without_gil(Body body) {
  std::optional<decltype(body())> result;
  std::exception_ptr failure;
  PyThreadState* const state = PyEval_SaveThread();
  try {
    result = body();
  } catch (...) {
    failure = std::current_exception();
  }
  take_gil(state);
  log_queue.flush();
  if (!result) std::rethrow_exception(failure);
  return *std::move(result);
}

// A context is never destroyed: a captured graph or queued work may need its kernels until exit.
Context* make_context(const std::map<std::string, std::string>& texts,
                      const std::map<std::string, int32_t>& numbers) {
  const auto text = [&](const char* name) {
    return texts.contains(name) ? texts.at(name).c_str() : nullptr;
  };
  const auto number = [&](const char* name) {
    return numbers.contains(name) ? numbers.at(name) : 0;
  };
  return new Context({.cache_dir = text("cache_dir"),
                      .compiler = text("compiler"),
                      .hiprtc = text("hiprtc"),
                      .nvrtc = text("nvrtc"),
                      .hip_runtime = text("hip_runtime"),
                      .cuda_driver = text("cuda_driver"),
                      .worker_dir = text("worker_dir"),
                      .cpu_isa = text("cpu_isa"),
                      .warp_size = number("warp_size"),
                      .cpu_threads = number("cpu_threads"),
                      .compile_jobs = number("compile_jobs"),
                      .no_compile = number("no_compile"),
                      .log_sink = LogQueue::add,
                      .log_user_data = &log_queue,
                      .cache_path = text("cache_path"),
                      .cache_max_size = text("cache_max_size"),
                      .cache_remote = text("cache_remote"),
                      .cache_key = text("cache_key"),
                      .cache_trust = text("cache_trust"),
                      .cache_wait = text("cache_wait"),
                      .compile_timeout = text("compile_timeout"),
                      .record = text("record")});
}

std::map<std::string, nb::object> counters_of(const Context& context) {
  const wavecast_counters all = context.counters();
  return {{"disk_hits", nb::int_(all.disk_hits)},
          {"read_only_hits", nb::int_(all.read_only_hits)},
          {"remote_hits", nb::int_(all.remote_hits)},
          {"misses", nb::int_(all.misses)},
          {"compiles", nb::int_(all.compiles)},
          {"store_failures", nb::int_(all.store_failures)},
          {"evictions", nb::int_(all.evictions)},
          {"compile_seconds", nb::float_(all.compile_seconds)},
          {"wait_seconds", nb::float_(all.wait_seconds)}};
}

std::pair<size_t, size_t> as_pair(WarmCounts counts) { return {counts.compiled, counts.cached}; }

void define_context(nb::module_& module) {
  module.def("make_context", make_context, nb::rv_policy::reference);
  nb::class_<KernelSource>(module, "Source")
      .def(nb::init<std::string, std::string, std::string, std::string,
                    std::map<std::string, std::string>, std::vector<std::string>,
                    std::vector<std::string>, bool>());
  nb::class_<Context>(module, "Context")
      .def("counters", counters_of)
      .def("kernel",
           [](const Context& context, const std::string& spec, Device device) {
             return without_gil(
                 [&] { return context.prepare_lazy(spec, {device.first, device.second}); });
           })
      .def("format",
           [](const Context& context, const std::string& name, Device device) {
             return without_gil(
                 [&] { return context.format_on({device.first, device.second}, name); });
           })
      .def("synchronize",
           [](const Context& context, Device device, uintptr_t stream) {
             without_gil([&] {
               return was_ready(wavecast_stream_synchronize(
                   context.get(), {device.first, device.second}, pointer<void>(stream)));
             });
           })
      .def("compile",
           [](const Context& context, const KernelSource& source, Device device) {
             return without_gil(
                 [&] { return context.compile(source, {device.first, device.second}); });
           })
      .def("warm",
           [](const Context& context, const std::string& specs, const std::string& target) {
             return without_gil([&] { return as_pair(context.warm(specs, target)); });
           })
      .def("warm_manifest",
           [](const Context& context, const std::string& path, const std::string& target) {
             return without_gil([&] { return as_pair(context.warm_manifest(path, target)); });
           });
}

std::vector<int32_t> output_shape_rules(const Kernel& kernel) {
  const wavecast_op_info& info = kernel.describe();
  std::vector<int32_t> rules(info.output_count);
  for (size_t i = 0; i < rules.size(); ++i) rules[i] = info.outputs[i].shape;
  return rules;
}

std::vector<Sizes> output_shapes(const Kernel& kernel, const std::vector<View>& views) {
  const std::vector<wavecast_tensor> inputs = tensors_of(views);
  std::vector<Sizes> shapes;
  std::array<int64_t, WAVECAST_MAX_NDIM> shape{};
  for (size_t index = 0; kernel.output_format(index) != 0; ++index) {
    int32_t ndim = 0;
    throw_if_failed(wavecast_output_shape(kernel.get(), inputs.data(), inputs.size(), index,
                                          shape.data(), &ndim));
    shapes.emplace_back(shape.begin(), shape.begin() + ndim);
  }
  return shapes;
}

// A kernel and the views of its tensors, inputs first. A launch only has to add their addresses.
struct BoundKernel {
  Kernel kernel;
  std::vector<View> views;
  size_t input_count;
};

size_t workspace_size(const BoundKernel& bound) {
  size_t size = 0;
  throw_if_failed(wavecast_workspace_size(bound.kernel.get(), tensors_of(bound.views).data(),
                                          bound.input_count, &size));
  return size;
}

void launch(const BoundKernel& bound, const std::vector<uintptr_t>& addresses,
            const std::vector<Scalar<double>>& reals, const std::vector<Scalar<uint64_t>>& counters,
            uintptr_t stream, std::pair<uintptr_t, size_t> workspace) {
  std::vector<wavecast_tensor> tensors = tensors_of(bound.views);
  for (size_t i = 0; i < tensors.size(); ++i) tensors[i].data = pointer<void>(addresses.at(i));
  const std::span inputs = std::span(tensors).first(bound.input_count);
  const std::span outputs = std::span(tensors).subspan(bound.input_count);
  std::vector<wavecast_scalar> scalars;
  scalars.reserve(reals.size() + counters.size());
  for (const auto& [name, value, address] : reals) {
    scalars.push_back(scalar(name.c_str(), value, pointer<const float>(address)));
  }
  for (const auto& [name, value, address] : counters) {
    scalars.push_back(counter(name.c_str(), value, pointer<const uint64_t>(address)));
  }
  const wavecast_launch_args args{.struct_size = sizeof(args),
                                  .inputs = inputs.data(),
                                  .input_count = inputs.size(),
                                  .outputs = outputs.data(),
                                  .output_count = outputs.size(),
                                  .scalars = scalars.data(),
                                  .scalar_count = scalars.size(),
                                  .stream = pointer<void>(stream),
                                  .workspace = pointer<void>(workspace.first),
                                  .workspace_size = workspace.second};
  without_gil([&] { return was_ready(wavecast_launch(bound.kernel.get(), &args)); });
}

void launch_function(const Function& function, std::array<uint32_t, 3> blocks,
                     std::array<uint32_t, 3> threads, size_t shared_bytes, uintptr_t stream,
                     const std::vector<nb::bytes>& values) {
  std::vector<wavecast_argument> arguments;
  arguments.reserve(values.size());
  for (const nb::bytes& value : values) arguments.push_back({value.data(), value.size()});
  const wavecast_grid grid{.struct_size = sizeof(grid),
                           .blocks = {blocks[0], blocks[1], blocks[2]},
                           .threads = {threads[0], threads[1], threads[2]},
                           .shared_bytes = shared_bytes,
                           .stream = pointer<void>(stream)};
  without_gil([&] {
    return was_ready(
        wavecast_launch_function(function.get(), &grid, arguments.data(), arguments.size()));
  });
}

void define_kernels(nb::module_& module) {
  module.attr("SHAPE_SCALES") = int32_t{WAVECAST_SHAPE_SCALES};
  module.attr("SHAPE_ONE") = int32_t{WAVECAST_SHAPE_ONE};
  nb::class_<Kernel>(module, "Kernel")
      .def("spec", [](const Kernel& kernel) { return kernel.describe().spec; })
      .def("spec_names_inputs",
           [](const Kernel& kernel) { return kernel.describe().spec_names_inputs != 0; })
      .def("output_shape_rules", output_shape_rules)
      .def("input_names", &Kernel::input_names)
      .def("output_names", &Kernel::output_names)
      .def("output_format", &Kernel::output_format)
      .def("output_shapes", output_shapes);
  nb::class_<BoundKernel>(module, "BoundKernel")
      .def(nb::init<Kernel, std::vector<View>, size_t>())
      .def("workspace_size", workspace_size)
      .def("launch", launch);
  nb::class_<Function>(module, "Function")
      .def("warp_size", [](const Function& function) { return function.info().warp_size; })
      .def("argument_sizes",
           [](const Function& function) {
             const wavecast_function_info& info = function.info();
             return std::vector(info.argument_sizes, info.argument_sizes + info.argument_count);
           })
      .def("launch", launch_function);
}

// An array that was imported through DLPack. Its memory stays valid while this object lives.
struct DLPackImport {
  nb::ndarray<nb::ro> array;
};

// The request leaves out PyBUF_FORMAT, which NumPy refuses for extension dtypes such as bfloat16.
uintptr_t address_of(nb::handle array) {
  Py_buffer buffer;
  if (PyObject_GetBuffer(array.ptr(), &buffer, PyBUF_STRIDES) != 0) nb::raise_python_error();
  const auto address = reinterpret_cast<uintptr_t>(buffer.buf);
  PyBuffer_Release(&buffer);
  return address;
}

void define_arrays(nb::module_& module) {
  module.def("address_of", address_of);
  nb::class_<DLPackImport>(module, "DLPackImport")
      .def("__init__",
           [](DLPackImport* self, nb::handle source, bool for_writing) {
             new (self) DLPackImport{
                 for_writing ? nb::ndarray<nb::ro>(nb::cast<nb::ndarray<>>(source, false))
                             : nb::cast<nb::ndarray<nb::ro>>(source, false)};
           })
      .def("describe", [](const DLPackImport& self) {
        const auto& array = self.array;
        wavecast_format format = 0;
        throw_if_failed(
            wavecast_format_from_dlpack(array.dtype().code, array.dtype().bits, &format));
        return std::tuple(reinterpret_cast<uintptr_t>(array.data()),
                          Device(array.device_type(), array.device_id()), format,
                          array.dtype().lanes,
                          Sizes(array.shape_ptr(), array.shape_ptr() + array.ndim()),
                          Sizes(array.stride_ptr(), array.stride_ptr() + array.ndim()));
      });
  module.def("export_dlpack", [](nb::handle owner, uintptr_t address,
                                 const std::vector<size_t>& shape, uint8_t code, uint8_t bits) {
    return nb::ndarray<nb::array_api>(pointer<void>(address), shape.size(), shape.data(), owner,
                                      nullptr, {.code = code, .bits = bits, .lanes = 1},
                                      nb::device::cpu::value);
  });
}

void raise_in_python(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const Error& error) {
    const nb::object type =
        nb::module_::import_("wavecast.errors").attr("for_status")(error.status());
    PyErr_SetObject(type.ptr(), LogQueue::decode_utf8(error.what()).ptr());
  }
}

}  // namespace
}  // namespace wavecast::python

NB_MODULE(_native, module) {
  using namespace wavecast::python;  // NOLINT(google-build-using-namespace)
  nb::set_leak_warnings(false);
  pthread_atfork([] { log_queue.lock(); }, [] { log_queue.unlock(); }, [] { log_queue.unlock(); });
  nb::register_exception_translator(raise_in_python);
  module.def("version", wavecast_version);
  module.def("format_from_name",
             [](const std::string& name) { return wavecast::format_from_name(name); });
  module.def("format_name", wavecast_format_name);
  module.def("format_bits", wavecast_format_bits);
  define_context(module);
  define_kernels(module);
  define_arrays(module);
}
