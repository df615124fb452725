// Runs a model from x to y, of four floats each, on wavecast's execution provider.
#include <onnxruntime_cxx_api.h>

#include <array>
#include <filesystem>
#include <iostream>

namespace {

void run(const char* plugin, const char* model) {
  Ort::Env env;
  // The path must be absolute. Leave the library registered while any session lives.
  env.RegisterExecutionProviderLibrary("wavecast", std::filesystem::absolute(plugin));
  Ort::SessionOptions options;
  for (const Ort::ConstEpDevice& device : env.GetEpDevices()) {
    // GPUs come first.
    if (std::string_view(device.EpName()) != "WavecastExecutionProvider") continue;
    options.AppendExecutionProvider_V2(env, {device}, Ort::KeyValuePairs());
    break;
  }
  Ort::Session session(env, model, options);

  std::array<float, 4> x{-2, -1, 1, 2};
  const int64_t size = x.size();
  const Ort::Value input =
      Ort::Value::CreateTensor(Ort::MemoryInfo::CreateCpu(OrtDeviceAllocator, OrtMemTypeDefault),
                               x.data(), x.size(), &size, 1);
  const char* input_name = "x";
  const char* output_name = "y";
  const auto outputs = session.Run({}, &input_name, &input, 1, &output_name, 1);
  for (int i = 0; i < size; ++i) std::cout << outputs[0].GetTensorData<float>()[i] << '\n';
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 3) {
    std::cerr << "usage: onnx_session libwavecast_onnxruntime.so model.onnx\n";
    return 2;
  }
  try {
    run(argv[1], argv[2]);
    return 0;
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
