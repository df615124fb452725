// NumPy's arrays, those of any library that speaks DLPack, and the choice between libraries.
#include "library.h"

#include <nanobind/ndarray.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/vector.h>

#include <unordered_map>

namespace wavecast::python {
namespace {

// What the capsule `__array_struct__` points to, in NumPy's array interface protocol. The buffer
// protocol would do as well, but Python 3.10's stable ABI lacks it.
struct ArrayInterface {
  static constexpr int kWriteable = 0x400;

  int version;
  int ndim;
  char kind;
  int itemsize;
  int flags;
  const intptr_t* shape;
  const intptr_t* strides;  // in bytes
  void* data;
};

void* data_of(nb::handle array) {
  const auto capsule = nb::cast<nb::capsule>(array.attr("__array_struct__"));
  return static_cast<const ArrayInterface*>(capsule.data())->data;
}

class NumpyLibrary final : public Library {
 public:
  using Library::Library;

  bool read(Array& array, CallState& /*call*/) override {
    array.type = type_of(array.object.attr(dtype_name_));
    const auto capsule = nb::cast<nb::capsule>(array.object.attr(interface_name_));
    const auto& layout = *static_cast<const ArrayInterface*>(capsule.data());
    if (array.access == Access::write && (layout.flags & ArrayInterface::kWriteable) == 0) {
      reject("the output is read-only");
    }
    array.data = layout.data;
    array.set_ndim(layout.ndim);
    for (int axis = 0; axis < array.ndim; ++axis) {
      if (layout.shape[axis] > 1 && layout.strides[axis] % layout.itemsize != 0) {
        reject("an array's strides are not whole elements: copy it first");
      }
      array.shape[axis] = layout.shape[axis];
      array.strides[axis] = layout.strides[axis] / layout.itemsize;
    }
    return true;
  }

  // ml_dtypes gives each narrow element a byte of its own.
  [[nodiscard]] bool packs_by_default() const override { return false; }

 private:
  // NumPy's common dtypes are singletons, so the first few that are seen are remembered by
  // identity.
  ElementType type_of(const nb::object& dtype) {
    constexpr size_t kRemembered = 32;
    for (const auto& [known, type] : types_) {
      if (known.is(dtype)) return type;
    }
    const ElementType type = ElementType::from_code(nb::cast<int>(code_of_(dtype)));
    if (types_.size() < kRemembered) types_.emplace_back(dtype, type);
    return type;
  }

  std::vector<std::pair<nb::object, ElementType>> types_;
  nb::object code_of_ = adapter_.attr("element_code");
  nb::object dtype_name_ = nb::steal(PyUnicode_InternFromString("dtype"));
  nb::object interface_name_ = nb::steal(PyUnicode_InternFromString("__array_struct__"));
};

class DLPackLibrary final : public Library {
 public:
  DLPackLibrary(nb::object adapter, nb::handle type)
      : Library(std::move(adapter)), api_(exchange_api_of(type)) {}

  bool read(Array& array, CallState& call) override {
    if (api_ != nullptr) {
      read_through_exchange(array);
      // The exchange API orders no work, so it serves only a launch on the library's own stream.
      if (!is_on_gpu(array) || !call.stream || *call.stream == current_stream(array)) return true;
    }
    const std::optional<uintptr_t> stream =
        call.stream ? std::optional(reinterpret_cast<uintptr_t>(*call.stream)) : std::nullopt;
    // A capsule that is not consumed releases its tensor when it is destroyed.
    array.owner = ask("capsule", array.object, stream);
    const auto capsule = nb::cast<nb::capsule>(array.owner);
    if (PyCapsule_IsValid(capsule.ptr(), "dltensor") != 0) {
      describe(array, static_cast<DLManagedTensor*>(capsule.data())->dl_tensor, 0);
    } else {
      describe(array, *static_cast<DLManagedTensorVersioned*>(capsule.data("dltensor_versioned")));
    }
    array.needs_synchronize = nb::cast<bool>(ask("needs_synchronize", array.object));
    return true;
  }

  void* current_stream(const Array& array) override {
    return api_ != nullptr ? exchange_stream(*api_, array.device) : Library::current_stream(array);
  }

  void allocate(const Array& like, Array& result, CallState& call) override {
    // An allocation is ordered only on the library's own stream.
    const bool may_exchange = api_ != nullptr && api_->managed_tensor_allocator != nullptr &&
                              (!is_on_gpu(like) || call.stream == current_stream(like));
    if (!may_exchange || !allocate_through_exchange(result)) Library::allocate(like, result, call);
  }

  [[nodiscard]] bool frees_in_stream_order(const Array& like) const override {
    return !is_on_gpu(like);
  }

  nb::object to_result(const Array& like, const Array& result) override {
    return ask("to_result", like.object, result.object);
  }

 private:
  static bool is_on_gpu(const Array& array) { return array.device.type != WAVECAST_DEVICE_CPU; }

  static void describe(Array& array, const DLTensor& tensor, uint64_t flags) {
    if (array.access == Access::write && (flags & DLPACK_FLAG_BITMASK_READ_ONLY) != 0) {
      reject("the output is read-only, so it cannot be had for writing through DLPack");
    }
    const std::optional<ElementType> type = element_type_of(tensor.dtype);
    if (!type) {
      reject("wavecast has no format with one layout for DLPack's type code " +
             std::to_string(tensor.dtype.code) + " with " + std::to_string(tensor.dtype.bits) +
             " bits and " + std::to_string(tensor.dtype.lanes) +
             " lanes: pass elements of under 8 bits as uint8");
    }
    array.describe(tensor, *type);
  }

  static void describe(Array& array, const DLManagedTensorVersioned& tensor) {
    if (tensor.version.major != DLPACK_MAJOR_VERSION) {
      reject("wavecast cannot read version " + std::to_string(tensor.version.major) + " of DLPack");
    }
    describe(array, tensor.dl_tensor, tensor.flags);
  }

  // Takes the managed form, since only that says whether the array is read-only.
  void read_through_exchange(Array& array) const {
    DLManagedTensorVersioned* tensor = nullptr;
    if (api_->managed_tensor_from_py_object_no_sync(array.object.ptr(), &tensor) != 0) {
      nb::raise_python_error();
    }
    array.owner = nb::capsule(tensor, [](void* pointer) noexcept {
      auto* owned = static_cast<DLManagedTensorVersioned*>(pointer);
      if (owned->deleter != nullptr) owned->deleter(owned);
    });
    describe(array, *tensor);
  }

  // False if the library declines, as one with no allocator of its own does.
  bool allocate_through_exchange(Array& result) const {
    const auto [code, bits] =
        nb::cast<std::pair<uint8_t, uint8_t>>(ask("data_type", result.type.code()));
    DLTensor prototype{
        .device = {static_cast<DLDeviceType>(result.device.type), result.device.index},
        .ndim = result.ndim,
        .dtype = {code, bits, 1},
        .shape = result.shape.data()};
    DLManagedTensorVersioned* tensor = nullptr;
    const auto ignore_error = [](void*, const char*, const char*) {};
    if (api_->managed_tensor_allocator(&prototype, &tensor, nullptr, ignore_error) != 0) {
      return false;
    }
    result.data = static_cast<char*>(tensor->dl_tensor.data) + tensor->dl_tensor.byte_offset;
    void* object = nullptr;
    if (api_->managed_tensor_to_py_object_no_sync(tensor, &object) != 0) nb::raise_python_error();
    result.object = nb::steal(static_cast<PyObject*>(object));
    return true;
  }

  const DLPackExchangeAPI* api_;
};

// What `library_of_type` in _arrays.py says about a type. The type is held, so that no other can
// take its address.
struct KnownType {
  Library* library;
  // Whether an object is an array only if it has __dlpack__, which its type may lack.
  bool depends_on_object;
};

// Never destroyed, like the objects that it refers to.
// NOLINTNEXTLINE(bugprone-throwing-static-initialization)
auto& known_types = *new std::unordered_map<PyTypeObject*, KnownType>;

}  // namespace

void* Library::current_stream(const Array& array) {
  return pointer<void>(nb::cast<uintptr_t>(ask("stream", array.object)));
}

void Library::allocate(const Array& like, Array& result, CallState& call) {
  const std::vector<int64_t> shape(result.sizes().begin(), result.sizes().end());
  result.object = ask("empty", like.object, shape, result.type.code());
  Array made(result.object, find_library(result.object), Access::read);
  call.may_dispatch = false;
  made.library->read(made, call);
  result.data = made.data;
}

Library* find_library(nb::handle value) {
  // Numbers and strings are the commonest values that are not arrays.
  if (PyFloat_CheckExact(value.ptr()) || PyUnicode_CheckExact(value.ptr())) return nullptr;
  auto found = known_types.find(Py_TYPE(value.ptr()));
  if (found == known_types.end()) {
    const auto [library, depends_on_object] = nb::cast<std::pair<nb::object, bool>>(call_python(
        nb::module_::import_("wavecast._arrays").attr("library_of_type"), value.type()));
    value.type().inc_ref();
    library.inc_ref();
    const KnownType known{library.is_none() ? nullptr : nb::cast<Library*>(library),
                          depends_on_object};
    found = known_types.emplace(Py_TYPE(value.ptr()), known).first;
  }
  const KnownType known = found->second;
  return known.depends_on_object && !nb::hasattr(value, "__dlpack__") ? nullptr : known.library;
}

const DLPackExchangeAPI* exchange_api_of(nb::handle type) {
  const nb::object capsule = nb::getattr(type, "__dlpack_c_exchange_api__", nb::none());
  if (PyCapsule_IsValid(capsule.ptr(), "dlpack_exchange_api") == 0) return nullptr;
  const auto* header = static_cast<DLPackExchangeAPIHeader*>(nb::cast<nb::capsule>(capsule).data());
  while (header != nullptr && header->version.major != DLPACK_MAJOR_VERSION) {
    header = header->prev_api;
  }
  return reinterpret_cast<const DLPackExchangeAPI*>(header);
}

void* exchange_stream(const DLPackExchangeAPI& api, wavecast_device device) {
  void* stream = nullptr;
  if (api.current_work_stream(static_cast<DLDeviceType>(device.type), device.index, &stream) != 0) {
    nb::raise_python_error();
  }
  return stream;
}

void define_libraries(nb::module_& module) {
  const nb::class_<Library> base(module, "Library");
  nb::class_<NumpyLibrary, Library>(module, "NumpyLibrary").def(nb::init<nb::object>());
  nb::class_<DLPackLibrary, Library>(module, "DLPackLibrary")
      .def(nb::init<nb::object, nb::handle>());
  module.def(
      "is_array", [](nb::handle value) { return find_library(value) != nullptr; },
      nb::arg().none());
  module.def("address_of",
             [](nb::handle array) { return reinterpret_cast<uintptr_t>(data_of(array)); });
  module.def("export_dlpack",
             [](nb::handle array, const std::vector<size_t>& shape, uint8_t code, uint8_t bits) {
               return nb::ndarray<nb::array_api>(data_of(array), shape.size(), shape.data(), array,
                                                 nullptr, {.code = code, .bits = bits, .lanes = 1},
                                                 nb::device::cpu::value);
             });
}

}  // namespace wavecast::python
