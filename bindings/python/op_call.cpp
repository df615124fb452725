// A call of an op. This is all that runs for each call. _plan.py works out what the arguments'
// names, types and keys mean, once for each combination of them.
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <algorithm>

#include "operands.h"
#include "plan.h"

namespace wavecast::python {
namespace {

// The most outputs of any op, and a workspace.
constexpr size_t kMostAllocations = 8;
constexpr size_t kMostRoles = 64;

class OpCaller {
 public:
  // `find_plan` is wrapped in functools.lru_cache.
  OpCaller(std::string name, nb::tuple leading_names, nb::object role_of, nb::object find_plan)
      : name_(std::move(name)),
        leading_names_(std::move(leading_names)),
        role_of_(std::move(role_of)),
        plans_(std::move(find_plan)) {}

  // Returns a result or a tuple of them, or None if the call has to go through PyTorch's
  // dispatcher.
  nb::object call(const nb::tuple& values, const nb::dict& keywords) {
    if (values.size() > leading_names_.size()) {
      const std::string message = name_ + "() got " + std::to_string(values.size()) +
                                  " positional arguments, but takes at most " +
                                  std::to_string(leading_names_.size());
      throw nb::type_error(message.c_str());
    }
    Invocation invocation(*this);
    for (size_t i = 0; i < values.size(); ++i) {
      invocation.add(item(leading_names_, i), item(values, i));
    }
    PyObject* name = nullptr;
    PyObject* value = nullptr;
    for (Py_ssize_t at = 0; PyDict_Next(keywords.ptr(), &at, &name, &value) != 0;) {
      invocation.add(name, value);
    }
    return invocation.run(true);
  }

  // The kernel of a custom op, which names all its values. Returns a tuple of the results.
  nb::object run(const nb::tuple& names, const nb::tuple& values) {
    Invocation invocation(*this);
    for (size_t i = 0; i < std::min(names.size(), values.size()); ++i) {
      invocation.add(item(names, i), item(values, i));
    }

    return invocation.run(false);
  }

 private:
  static nb::handle item(nb::handle tuple, size_t index) {
    return PyTuple_GetItem(tuple.ptr(), static_cast<Py_ssize_t>(index));
  }

  class Invocation {
   public:
    explicit Invocation(OpCaller& op) : op_(op) { arguments_.reserve(16); }

    void add(nb::handle name, nb::handle value) {
      const int role = op_.role_of(name);
      if (value.is_none() && (role & kKeepsNone) == 0) return;
      if ((role & kIsOut) != 0) {
        out_ = value;
      } else if ((role & kIsStream) != 0) {
        stream_ = value;
      } else {
        arguments_.push_back({name, value, role, find_library(value)});
      }
    }

    // Only the kernel of a custom op may not dispatch, and only it gets one result in a tuple.
    nb::object run(bool may_dispatch) {
      const size_t first_output = arguments_.size();
      add_outputs();
      const size_t arrays =
          arguments_.size() - std::ranges::count(arguments_, nullptr, &Argument::library);
      Operands operands(stream_, may_dispatch, arrays + kMostAllocations, &memory_);
      if (!read_arrays(operands)) return nb::none();
      const nb::handle context = current_context();
      const nb::object held_plan = op_.plans_.find(context, first_, arguments_);
      LaunchPlan& plan = *nb::inst_ptr<LaunchPlan>(held_plan);

      std::pmr::vector<wavecast_tensor> tensors(&memory_);
      tensors.reserve(plan.inputs.size() + plan.outputs.size());
      for (const auto& [index, code] : plan.inputs) {
        tensors.push_back(arguments_[index].array->view_as(ElementType::from_code(code)));
      }
      const std::shared_ptr<const Allocations> needed = plan.allocations_for(tensors);
      std::pmr::vector<Array*> results(plan.outputs.size(), &memory_);
      for (size_t i = 0; i < results.size(); ++i) {
        const auto type = ElementType::from_code(plan.outputs[i]);
        results[i] = out_.is_none() ? &operands.allocate(needed->shapes[i], type)
                                    : arguments_[first_output + i].array;
        tensors.push_back(results[i]->view_as(type));
      }
      launch(plan, tensors.data(), needed->workspace_bytes, operands);
      operands.finish(*nb::inst_ptr<Context>(context));

      const auto result = [&](size_t i) {
        return out_.is_none() ? first_->library->to_result(*first_, *results[i])
                              : results[i]->object;
      };
      if (may_dispatch && results.size() == 1) return result(0);
      nb::object tuple = nb::steal(PyTuple_New(std::ssize(results)));
      for (size_t i = 0; i < results.size(); ++i) {
        PyTuple_SetItem(tuple.ptr(), static_cast<Py_ssize_t>(i), result(i).release().ptr());
      }
      return tuple;
    }

   private:
    void add_outputs() {
      const auto add_output = [&](nb::handle value) {
        arguments_.push_back({op_.out_name_, value, kIsOut, find_library(value)});
      };
      if (PyTuple_Check(out_.ptr()) == 0 && PyList_Check(out_.ptr()) == 0) {
        if (!out_.is_none()) add_output(out_);
        return;
      }
      held_outputs_ = nb::tuple(out_);
      if (nb::len(held_outputs_) == 0) reject(op_.name_ + ": out is empty");
      for (const nb::handle each : nb::borrow<nb::tuple>(held_outputs_)) add_output(each);
    }

    // Without an array that sets the device nothing is read, and the plan reports what is missing.
    bool read_arrays(Operands& operands) {
      const auto read = [&](Argument& each) {
        const Access access = (each.role & kIsOut) != 0 ? Access::write : Access::read;
        each.array = operands.read(each.value, *each.library, access);
        return each.array != nullptr;
      };
      const auto first = std::ranges::find_if(arguments_, [](const Argument& each) {
        return each.library != nullptr && (each.role & kSetsDevice) != 0;
      });
      if (first == arguments_.end()) return true;
      if (!read(*first)) return false;
      first_ = first->array;
      return std::ranges::all_of(arguments_, [&](Argument& each) {
        return each.library == nullptr || each.array != nullptr || read(each);
      });
    }

    static wavecast_scalar scalar_of(const Argument& argument, const std::string& name,
                                     bool is_counter, const Operands& operands) {
      if (const Array* array = argument.array) {
        if (!array->has_one_element()) reject(name + " is a number, or an array of one element");
        if (!operands.is_on_launch_device(*array)) reject(name + " is on another device than x");
        return is_counter ? counter(name.c_str(), 0, static_cast<const uint64_t*>(array->data))
                          : scalar(name.c_str(), 0, static_cast<const float*>(array->data));
      }
      PyObject* const number = argument.value.ptr();
      const wavecast_scalar result =
          is_counter ? counter(name.c_str(), PyLong_AsUnsignedLongLongMask(number))
                     : scalar(name.c_str(), PyFloat_AsDouble(number));
      if (PyErr_Occurred() != nullptr) nb::raise_python_error();
      return result;
    }

    void launch(const LaunchPlan& plan, const wavecast_tensor* tensors, size_t bytes,
                Operands& operands) {
      std::pmr::vector<wavecast_scalar> scalars(&memory_);
      scalars.reserve(plan.scalars.size());
      for (const auto& [index, name, is_counter] : plan.scalars) {
        scalars.push_back(scalar_of(arguments_[index], name, is_counter, operands));
      }
      void* const workspace = operands.allocate_workspace(bytes);
      const wavecast_launch_args args{.struct_size = sizeof(args),
                                      .inputs = tensors,
                                      .input_count = plan.inputs.size(),
                                      .outputs = tensors + plan.inputs.size(),
                                      .output_count = plan.outputs.size(),
                                      .scalars = scalars.data(),
                                      .scalar_count = scalars.size(),
                                      .stream = operands.stream(),
                                      .workspace = workspace,
                                      .workspace_size = workspace != nullptr ? bytes : 0,
                                      .cpu_threads = operands.cpu_threads()};
      without_gil([&] { throw_if_failed(wavecast_launch(plan.kernel.get(), &args)); });
    }

    OpCaller& op_;
    // Room for a usual call's lists, so that it allocates nothing but its results.
    std::array<std::byte, 16 << 10> buffer_;
    std::pmr::monotonic_buffer_resource memory_{buffer_.data(), buffer_.size()};
    std::pmr::vector<Argument> arguments_{&memory_};
    nb::handle out_ = nb::none();
    nb::handle stream_ = nb::none();
    nb::object held_outputs_;
    const Array* first_ = nullptr;
  };

  // Python interns the names in a call's source, so they can be compared by address.
  int role_of(nb::handle name) {
    for (const auto& [known, role] : roles_) {
      if (known.is(name)) return role;
    }
    const int role = nb::cast<int>(call_python(role_of_, name));
    if (roles_.size() == kMostRoles) roles_.clear();
    roles_.emplace_back(nb::borrow(name), role);
    return role;
  }

  std::string name_;
  nb::tuple leading_names_;
  nb::object role_of_;
  PlanCache plans_;

  std::vector<std::pair<nb::object, int>> roles_;
  nb::object out_name_ = nb::steal(PyUnicode_InternFromString("out"));
};

}  // namespace

void define_op_calls(nb::module_& module) {
  define_plans(module);
  nb::class_<OpCaller>(module, "OpCaller")
      .def(nb::init<std::string, nb::tuple, nb::object, nb::object>())
      .def("call", &OpCaller::call)
      .def("run", &OpCaller::run);
}

}  // namespace wavecast::python
