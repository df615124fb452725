#include "base/socket.h"

#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>

#include <cerrno>
#include <future>
#include <memory>
#include <system_error>

namespace wavecast {
namespace {

using Addresses = std::shared_ptr<addrinfo>;

bool wait_for(int socket, short event, const Deadline& deadline) {
  while (!deadline.has_passed()) {
    pollfd ready{.fd = socket, .events = event, .revents = 0};
    if (poll(&ready, 1, static_cast<int>(deadline.poll_timeout().count())) > 0) return true;
  }
  errno = ETIMEDOUT;
  return false;
}

bool is_transient(ssize_t count) { return count < 0 && (errno == EINTR || errno == EAGAIN); }

// Null if the host has no address.
Addresses look_up(const std::string& host, int port, int flags) {
  const addrinfo hints{.ai_flags = flags | AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
  addrinfo* first = nullptr;
  if (getaddrinfo(host.c_str(), std::to_string(port).c_str(), &hints, &first) != 0) return {};
  return {first, freeaddrinfo};
}

// getaddrinfo has no timeout, so a name is looked up on a thread that can be left behind.
Addresses resolve(const std::string& host, int port, const Deadline& deadline) {
  if (Addresses numeric = look_up(host, port, AI_NUMERICHOST)) return numeric;
  std::packaged_task task([host, port] { return look_up(host, port, 0); });
  std::future<Addresses> result = task.get_future();
  std::thread(std::move(task)).detach();
  while (result.wait_for(deadline.poll_timeout()) != std::future_status::ready) {
    if (deadline.has_passed()) throw std::runtime_error("its name was not resolved in time");
  }
  if (Addresses found = result.get()) return found;
  throw std::runtime_error("its name cannot be resolved");
}

// Returns 0 for success, or an errno value.
int connect_to(int socket, const addrinfo& address, const Deadline& deadline) {
  if (connect(socket, address.ai_addr, address.ai_addrlen) == 0) return 0;
  if (errno != EINPROGRESS || !wait_for(socket, POLLOUT, deadline)) return errno;
  int error = 0;
  socklen_t size = sizeof(error);
  getsockopt(socket, SOL_SOCKET, SO_ERROR, &error, &size);
  return error;
}

}  // namespace

bool send_all(int socket, std::string_view bytes, const Deadline& deadline) {
  while (!bytes.empty()) {
    if (!wait_for(socket, POLLOUT, deadline)) return false;
    const ssize_t count = send(socket, bytes.data(), bytes.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
    if (is_transient(count)) continue;
    if (count < 0) return false;
    bytes.remove_prefix(static_cast<size_t>(count));
  }
  return true;
}

size_t receive_some(int socket, std::span<char> buffer, const Deadline& deadline) {
  while (wait_for(socket, POLLIN, deadline)) {
    const ssize_t count = recv(socket, buffer.data(), buffer.size(), MSG_DONTWAIT);
    if (is_transient(count)) continue;
    if (count == 0) errno = ECONNRESET;
    return static_cast<size_t>(std::max<ssize_t>(count, 0));
  }
  return 0;
}

bool is_readable(int socket) {
  pollfd ready{.fd = socket, .events = POLLIN, .revents = 0};
  return poll(&ready, 1, 0) > 0;
}

FileDescriptor connect_tcp(const std::string& host, int port, const Deadline& deadline) {
  const Addresses addresses = resolve(host, port, deadline);
  int error = 0;
  for (const addrinfo* address = addresses.get(); address != nullptr; address = address->ai_next) {
    FileDescriptor connection(
        socket(address->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
    // An address that never answers must leave time for the next.
    const Deadline half((deadline.limit() - deadline.elapsed()) / 2);
    error = connection.get() < 0 ? errno
                                 : connect_to(connection.get(), *address,
                                              address->ai_next != nullptr ? half : deadline);
    if (error != 0) continue;
    const int on = 1;
    setsockopt(connection.get(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof(on));
    return connection;
  }
  throw std::system_error(error, std::generic_category());
}

}  // namespace wavecast
