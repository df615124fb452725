// The HIP and CUDA launch code, against stand-in drivers. Each driver has two usable devices,
// and one that is too old.
#include <gmock/gmock.h>

#include "base/shared_library.h"
#include "runtime/context.h"
#include "tests/runtime/device/standin/standin.h"
#include "tests/support/compilers.h"
#include "tools/verify/behind_api.h"
#include "wavecast/launch.h"

namespace wavecast::test {
namespace {

using testing::Each;
using testing::IsEmpty;

struct Vendor {
  const char* name;
  int32_t device_type;
  const char* second_target;
  const char* out_of_memory;
};

void PrintTo(const Vendor& vendor, std::ostream* stream) { *stream << vendor.name; }

TEST(GpuWithNoRuntime, GetsAWarningWhenTheCpuStandsIn) {
  for (const char* name : {"CUDA", "HIP", "ROCR"}) {
    unsetenv((std::string(name) + "_VISIBLE_DEVICES").c_str());
  }
  const TemporaryFolder nodes;
  const auto warnings = [&] {
    std::string text;
    auto settings = runtime::ContextSettings::resolve(
        {.hip_runtime = "/none/hip", .cuda_driver = "/none/cuda"});
    settings.device_nodes = nodes.path();
    const auto append = [](void* all, int32_t, const char* message) {
      *static_cast<std::string*>(all) += message;
    };
    settings.log = Log(WAVECAST_LOG_WARNING, append, &text);
    EXPECT_EQ(runtime::Devices(settings).find("").id().type, WAVECAST_DEVICE_CPU);
    return text;
  };
  EXPECT_EQ(warnings(), "");
  write_file(nodes.path() / "kfd", "");
  EXPECT_THAT(warnings(), testing::ContainsRegex("an AMD GPU that cannot be used.*/none/hip"));
  write_file(nodes.path() / "nvidiactl", "");
  EXPECT_THAT(warnings(), testing::ContainsRegex("an NVIDIA GPU that cannot be used.*/none/cuda"));
  setenv("CUDA_VISIBLE_DEVICES", "", 1);
  EXPECT_EQ(warnings(), "");
  unsetenv("CUDA_VISIBLE_DEVICES");
}

class Gpu : public testing::TestWithParam<Vendor> {
 protected:
  void SetUp() override {
    if (!std::filesystem::exists(library_)) {
      missing("the header for the stand-in driver");
      return;
    }
    if (!is_hip() && !kNvrtc.is_installed()) return;
    driver_ = SharedLibrary(library_).get<standin::Driver*()>("standin_driver")();
    fresh_ = *driver_;
    context_ = std::make_unique<Context>(options());
  }

  void TearDown() override {
    if (driver_ == nullptr) return;
    context_.reset();
    EXPECT_THAT(driver_->breaches, IsEmpty());
    EXPECT_THAT(driver_->modules, Each(testing::Field(&standin::Module::loaded, false)));
    EXPECT_THAT(driver_->retained, Each(testing::Pair(testing::_, 0)));
    EXPECT_THAT(driver_->memory, IsEmpty());
    EXPECT_EQ(driver_->graphs, 0);
    EXPECT_EQ(driver_->current, fresh_.current) << "the thread's device was left changed";
    EXPECT_EQ(driver_->capture_mode, 0) << "the thread's capture mode was left changed";
    *driver_ = fresh_;
  }

  [[nodiscard]] wavecast_context_options options() const {
    return {.hip_runtime = is_hip() ? library_.c_str() : "/none",
            .cuda_driver = is_hip() ? "/none" : library_.c_str()};
  }

  static bool is_hip() { return GetParam().device_type == WAVECAST_DEVICE_HIP; }
  static wavecast_device gpu(int index) { return {GetParam().device_type, index}; }

  void cast(int index, void* stream = nullptr, int64_t count = 5000) {
    context_->cast(Tensor(x_.data(), WAVECAST_F32, {count}, gpu(index)),
                   Tensor(y_.data(), WAVECAST_F16, {count}, gpu(index)), {}, stream);
  }

  std::string library_ =
      std::string(WAVECAST_TEST_STANDINS) + "/libstandin_" + GetParam().name + ".so";
  standin::Driver* driver_ = nullptr;
  standin::Driver fresh_;
  std::unique_ptr<Context> context_;
  std::vector<float> x_ = std::vector(5003, 1.5F);
  std::vector<uint16_t> y_ = std::vector<uint16_t>(5003);
};

TEST_P(Gpu, FindsDevicesWithoutCreatingContexts) {
  EXPECT_EQ(context_->find_device().type, GetParam().device_type);
  EXPECT_EQ(context_->find_device().index, 0);
  EXPECT_EQ(context_->find_device(GetParam().second_target).index, 1);
  EXPECT_THAT(driver_->retained, IsEmpty());
  EXPECT_TRUE(fails(WAVECAST_UNAVAILABLE, {"no gfx950 device"},
                    [&] { static_cast<void>(context_->find_device("gfx950")); }));
  EXPECT_TRUE(fails(WAVECAST_UNAVAILABLE, {":2", "unknown target"}, [&] { cast(2); }));
  EXPECT_TRUE(fails(WAVECAST_UNAVAILABLE, {":3", "3 device"}, [&] { cast(3); }));
}

TEST_P(Gpu, LaunchesOnTheTensorsDeviceAndTheCallersStream) {
  standin::Stream& stream = driver_->streams.emplace_back(standin::Stream{.device = 1});
  cast(1, &stream);
  cast(0);
  cast(1, &stream);
  ASSERT_EQ(driver_->launches.size(), 3);
  EXPECT_EQ(driver_->launches[0].stream, &stream);
  EXPECT_EQ(driver_->launches[0].function->module->device, 1);
  EXPECT_EQ(driver_->launches[1].stream, nullptr);
  EXPECT_EQ(driver_->launches[1].function->module->device, 0);
  EXPECT_EQ(driver_->modules.size(), 2) << "each device loads the kernel once";
}

// The stand-in runs the GPU form of the kernel on the CPU, on the launch's own arguments.
TEST_P(Gpu, PassesArgumentsAndAGridThatCoverTheTensor) {
  runtime::Context lanes({.warp_size = 64});
  runtime::Device& cpu = lanes.devices().get(kCpu);
  const jit::Program program = cast_program("from=f32 to=f16", cpu.target());
  void* function = cpu.load(lanes.builder().build(program, cpu.destination()).bytes, program.entry);
  driver_->on_launch = [&](const standin::Launch& launch) {
    EXPECT_EQ(launch.function->name, program.entry);
    EXPECT_EQ(launch.block[0], kBlockSize);
    cpu.launch_grid(function, {.grid = {launch.grid[0], 1, 1},
                               .block = {launch.block[0], 1, 1},
                               .arguments = launch.parameters});
  };
  cast(1, nullptr, 5003);
  EXPECT_THAT(y_, Each(0x3E00));
}

TEST_P(Gpu, LaunchesAUsersKernelAsItWasAskedTo) {
  const Function function =
      context_->compile({.text = "template <class T> WAVECAST_GLOBAL void "
                                 "WAVECAST_LAUNCH_BOUNDS(128) k(T* x, short n) { x[n] = 1; }",
                         .entry = "k<T>",
                         .parameters = "T=f32"},
                        gpu(1));
  int launches = 0;
  driver_->on_launch = [&](const standin::Launch& launch) {
    ++launches;
    EXPECT_EQ(launch.function, function.info().native);
    EXPECT_EQ(launch.function->name, "_Z1kIfEvPT_s");
    EXPECT_THAT(launch.grid, testing::ElementsAre(2, 3, 4));
    EXPECT_THAT(launch.block, testing::ElementsAre(8, 4, 2));
    EXPECT_EQ(launch.shared_bytes, 60'000);
    EXPECT_EQ(*static_cast<void**>(launch.parameters[0]), y_.data());
    EXPECT_EQ(*static_cast<short*>(launch.parameters[1]), 9);
  };
  function.launch({{2, 3, 4}, {8, 4, 2}, 60'000}, y_.data(), short{9});
  EXPECT_TRUE(rejects({"2 bytes"}, [&] { function.launch({}, y_.data(), 9); }));
  EXPECT_TRUE(rejects({"limit is 128"}, [&] { function.launch({1, 256}, y_.data(), short{9}); }));
  EXPECT_EQ(launches, 1);
}

TEST_P(Gpu, SplitsAGridThatIsTooLargeForOneLaunch) {
  constexpr int64_t kCount = (int64_t{1} << 36) + 8;
  u64 next = 0;
  driver_->on_launch = [&](const standin::Launch& launch) {
    const auto range = *static_cast<const Range*>(launch.parameters[1]);
    EXPECT_EQ(*static_cast<const u64*>(launch.parameters[0]), kCount) << "Args::width";
    EXPECT_EQ(range.first, std::exchange(next, range.end));
    EXPECT_EQ(launch.grid[0], range.end - range.first);
    EXPECT_LT(u64{launch.grid[0]} * launch.block[0], u64{1} << 32);
  };
  context_->cast(Tensor(y_.data(), WAVECAST_BF16, {kCount}, gpu(0)),
                 Tensor(y_.data(), WAVECAST_F16, {kCount}, gpu(0)));
  EXPECT_EQ(next, kCount / (8 * kBlockSize) + 1);
}

TEST_P(Gpu, LaunchesNothingForAnEmptyTensor) {
  cast(0, nullptr, 0);
  EXPECT_THAT(driver_->launches, IsEmpty());
}

TEST_P(Gpu, ARowOpIsSafeToCaptureAndLaunchesNothingForNoRows) {
  const Kernel kernel = context_->prepare("quantize from=f32 scheme=token to=i16", gpu(1));
  standin::Stream& stream =
      driver_->streams.emplace_back(standin::Stream{.device = 1, .capturing = true});
  const auto launch = [&](int64_t rows) {
    kernel.launch({Tensor(x_.data(), WAVECAST_F32, {rows, 128}, gpu(1))},
                  {Tensor(y_.data(), WAVECAST_I16, {rows, 128}, gpu(1)),
                   Tensor(&x_[4096], WAVECAST_F32, {rows, 1}, gpu(1))},
                  {}, &stream);
  };
  launch(0);
  EXPECT_THAT(driver_->launches, IsEmpty());
  launch(32);
  EXPECT_EQ(driver_->launches.size(), 1);
  EXPECT_FALSE(stream.invalidated);
}

TEST_P(Gpu, SplitsRowsThatAreTooManyForOneLaunch) {
  constexpr int64_t kRows = (int64_t{1} << 23) + 3;
  u64 next = 0;
  driver_->on_launch = [&](const standin::Launch& launch) {
    const auto range = *static_cast<const Range*>(launch.parameters[1]);
    EXPECT_EQ(range.first, std::exchange(next, range.end));
    EXPECT_EQ(launch.grid[0], range.end - range.first);
    EXPECT_LT(u64{launch.grid[0]} * launch.block[0], u64{1} << 32);
  };
  const Tensor logits(y_.data(), WAVECAST_BF16, {kRows, 16384}, gpu(0));
  context_->prepare("softmax from=bf16", gpu(0)).launch({logits}, {logits});
  EXPECT_EQ(next, kRows);
}

TEST_P(Gpu, AMissDuringCaptureLeavesTheCaptureValid) {
  standin::Stream& stream =
      driver_->streams.emplace_back(standin::Stream{.device = 1, .capturing = true});
  cast(1, &stream);
  EXPECT_EQ(driver_->launches.size(), 1);
  EXPECT_FALSE(stream.invalidated);
}

TEST_P(Gpu, ALaunchAfterPrepareLoadsNothing) {
  const Kernel kernel = context_->prepare("cast from=f32 to=f16", gpu(0));
  const size_t loaded = driver_->modules.size();
  const Tensor y(y_.data(), WAVECAST_F16, {100}, gpu(0));
  kernel.launch({Tensor(x_.data(), WAVECAST_F32, {100}, gpu(0))}, {y});
  kernel.launch({Tensor(&x_[1], WAVECAST_F32, {100}, gpu(0))}, {y});
  EXPECT_EQ(driver_->modules.size(), loaded);
  EXPECT_THAT(driver_->launches.at(1).function->name, testing::EndsWith("strided"));
}

TEST_P(Gpu, ADriversErrorIsNamedAndTheNextLaunchWorks) {
  driver_->next_launch_result = 2;
  EXPECT_TRUE(
      fails(WAVECAST_OUT_OF_MEMORY, {"LaunchKernel", GetParam().out_of_memory}, [&] { cast(1); }));
  EXPECT_NO_THROW(cast(1));
}

TEST_P(Gpu, AModuleWithoutTheFunctionIsUnloadedAtOnce) {
  runtime::Context context(options());
  runtime::Device& device = context.devices().get(gpu(0));
  const jit::Binary binary = context.builder().build(
      cast_program("from=f32 to=f16", device.target()), device.destination());
  EXPECT_TRUE(fails(WAVECAST_DEVICE_ERROR, {"ModuleGetFunction"},
                    [&] { device.load(binary.bytes, "absent"); }));
  EXPECT_FALSE(driver_->modules.front().loaded);
  EXPECT_THAT(std::exchange(driver_->breaches, {}),
              testing::ElementsAre("the function is in the module"));
}

TEST_P(Gpu, AHostWithNoRuntimeCopiesOnAStream) {
  wavecast_context* context = context_->get();
  std::array<void*, 2> memory{};
  void* stream = nullptr;
  std::string text = "....";
  for (void*& each : memory) throw_if_failed(wavecast_device_allocate(context, gpu(1), 4, &each));
  throw_if_failed(wavecast_stream_create(context, gpu(1), &stream));
  throw_if_failed(wavecast_copy(context, memory[0], gpu(1), "wave", kCpu, 4, stream));
  throw_if_failed(wavecast_copy(context, memory[1], gpu(1), memory[0], gpu(1), 4, stream));
  throw_if_failed(wavecast_copy(context, text.data(), kCpu, memory[1], gpu(1), 4, stream));
  throw_if_failed(wavecast_stream_synchronize(context, gpu(1), stream));
  EXPECT_EQ(text, "wave");
  EXPECT_EQ(wavecast_copy(context, memory[1], gpu(0), memory[0], gpu(1), 4, stream),
            WAVECAST_INVALID_ARGUMENT);
  throw_if_failed(wavecast_stream_destroy(context, gpu(1), stream));
  for (void* each : memory) throw_if_failed(wavecast_device_release(context, gpu(1), each));
}

TEST_P(Gpu, VerifysCopiesAndGraphReplaysFollowTheDriversRules) {
  const Context context(options());
  const verify::DeviceRef device{context, gpu(1)};
  std::string text = "....";
  verify::DeviceBuffer(device, "wave").download(text);
  verify::with_graph(
      device, [&](void* stream) { cast(1, stream); },
      [](const std::function<void()>& replay) { replay(); });
  EXPECT_EQ(text, "wave");
  EXPECT_EQ(driver_->launches.at(0).stream, &driver_->streams.back());
  EXPECT_EQ(driver_->replays, 1);
}

INSTANTIATE_TEST_SUITE_P(
    Drivers, Gpu,
    testing::Values(Vendor{"hip5", WAVECAST_DEVICE_HIP, "gfx90a", "hipErrorOutOfMemory"},
                    Vendor{"hip6", WAVECAST_DEVICE_HIP, "gfx90a:xnack-", "hipErrorOutOfMemory"},
                    Vendor{"cuda", WAVECAST_DEVICE_CUDA, "sm_90", "CUDA_ERROR_OUT_OF_MEMORY"}),
    testing::PrintToStringParamName());

TEST(NoGpu, TheDefaultDeviceIsTheCpuAndAGpuTensorSaysWhyNot) {
  const Context context({.hip_runtime = "/none/hip.so", .cuda_driver = "/none/cuda.so"});
  EXPECT_EQ(context.find_device().type, WAVECAST_DEVICE_CPU);
  EXPECT_TRUE(fails(WAVECAST_UNAVAILABLE, {"cuda:0", "/none/cuda.so"}, [&] {
    static_cast<void>(context.prepare("cast from=f32 to=f16", {WAVECAST_DEVICE_CUDA, 0}));
  }));
}

}  // namespace
}  // namespace wavecast::test
