// The part that both workers share. A worker is started by the library as
// `worker KIND LIBRARY SCRATCH_FOLDER`, with its socket on jit::kWorkerSocket.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "jit/workers/protocol.h"

namespace wavecast::worker {

using Handler = std::function<jit::WorkerReply(const jit::WorkerRequest&)>;
using HandlerFactory = Handler (*)(std::string_view kind, const std::string& library);

// Answers requests until the socket closes or none comes for a while. If the factory throws, its
// message is the answer to every request.
int serve(int argc, char** argv, HandlerFactory make_handler);

// Wraps `handler`, to answer `describe` requests and to refuse processors that the compiler does
// not know.
Handler with_known_processors(std::string version, std::vector<std::string> processors,
                              Handler handler);

}  // namespace wavecast::worker
