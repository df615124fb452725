#include "cache/disk/trust.h"

#include <fmt/format.h>
#include <grp.h>
#include <pwd.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <algorithm>
#include <string_view>

namespace wavecast::cache {
namespace {

// Many systems give each user a group of their own name, and a umask that lets it write. Root's
// group does not count: OpenShift puts every user in it.
bool is_private_group(gid_t id, uid_t owner) {
  constexpr size_t kBufferSize = 4096;
  std::string strings(2 * kBufferSize, '\0');
  passwd user{};
  group members{};
  passwd* has_user = nullptr;
  group* has_group = nullptr;
  getpwuid_r(owner, &user, strings.data(), kBufferSize, &has_user);
  getgrgid_r(id, &members, &strings[kBufferSize], kBufferSize, &has_group);
  if (id == 0 || has_user == nullptr || has_group == nullptr || user.pw_gid != id) return false;
  const std::string_view name = user.pw_name;
  for (char** member = members.gr_mem; *member != nullptr; ++member) {
    if (*member != name) return false;
  }
  return members.gr_name == name;
}

// With a POSIX ACL, the group's mode bits stand for every user and group that the ACL names.
bool has_acl(int fd) {
  const std::string path = fmt::format("/proc/self/fd/{}", fd);
  return getxattr(path.c_str(), "system.posix_acl_access", nullptr, 0) >= 0 ||
         (errno != ENODATA && errno != ENOTSUP);
}

}  // namespace

std::string Trust::untrusted_writer(int fd, const struct stat& status) const {
  if (everyone) return {};
  const uid_t owner = status.st_uid;
  if (owner != 0 && owner != geteuid() && std::ranges::count(users, owner) == 0) {
    return fmt::format("it belongs to user {}", owner);
  }
  if ((status.st_mode & S_IWOTH) != 0) return "anyone can write to it";
  if ((status.st_mode & S_IWGRP) != 0 && (!is_private_group(status.st_gid, owner) || has_acl(fd))) {
    return fmt::format("group {} can write to it", status.st_gid);
  }
  return {};
}

}  // namespace wavecast::cache
