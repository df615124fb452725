// Stream sockets with deadlines. Nothing here raises SIGPIPE. A failure leaves its cause in errno.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "base/deadline.h"
#include "base/file.h"

namespace wavecast {

bool send_all(int socket, std::string_view bytes, const Deadline& deadline);

// Returns how many bytes arrived. That is 0 only for a failure or the end of the stream.
size_t receive_some(int socket, std::span<char> buffer, const Deadline& deadline);

// Whether anything has arrived, the end of the stream included.
bool is_readable(int socket);

// The deadline covers the DNS lookup too. Throws std::runtime_error.
FileDescriptor connect_tcp(const std::string& host, int port, const Deadline& deadline);

}  // namespace wavecast
