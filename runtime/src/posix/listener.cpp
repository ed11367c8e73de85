// Listens at <runtime folder>/livecpp-hosts-<uid>/<pid>. cli/host/attach.rs looks there.
#include "../listener.h"

#include "system.h"

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <fcntl.h>
#include <poll.h>
#include <string>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

namespace livecpp {
namespace detail {
namespace {

sockaddr_un listener_address;
pid_t listener_owner;

void remove_socket_file() {
    if (getpid() == listener_owner)
        unlink(listener_address.sun_path);
}

int refuse_to_listen(const std::string& path, const char* reason) {
    std::fprintf(stderr, "livecpp: cannot listen at %s: %s. Set LIVECPP_SOCKET_DIR to another folder.\n",
                 path.c_str(), reason);
    return -1;
}

const char* folder_for_sockets() {
    for (const char* variable : {"LIVECPP_SOCKET_DIR", "XDG_RUNTIME_DIR"}) {
        const char* folder = is_privileged() ? nullptr : std::getenv(variable);
        if (folder && *folder != '\0')
            return folder;
    }
    return "/tmp";
}

} // namespace

int open_listener() {
    const std::string folder = folder_for_sockets() + ("/livecpp-hosts-" + std::to_string(geteuid()));
    struct stat status = {};
    if ((mkdir(folder.c_str(), S_IRWXU) != 0 && errno != EEXIST) || lstat(folder.c_str(), &status) != 0)
        return refuse_to_listen(folder, std::strerror(errno));
    if (!S_ISDIR(status.st_mode) || status.st_uid != geteuid() || (status.st_mode & (S_IRWXG | S_IRWXO)) != 0)
        return refuse_to_listen(folder, "it is not a folder private to this user");

    listener_owner = getpid();
    const std::string path = folder + "/" + std::to_string(listener_owner);
    if (path.size() >= sizeof listener_address.sun_path)
        return refuse_to_listen(path, "the path is too long for a socket");
    listener_address.sun_family = AF_UNIX;
    path.copy(listener_address.sun_path, path.size());
    remove_socket_file(); // of a killed host that had this process id

    const int listener = open_socket();
    if (listener < 0)
        return refuse_to_listen(path, std::strerror(errno));
    if (bind(listener, reinterpret_cast<sockaddr*>(&listener_address), sizeof listener_address) != 0 ||
        ::listen(listener, SOMAXCONN) != 0) {
        refuse_to_listen(path, std::strerror(errno));
        close(listener);
        return -1;
    }
    std::atexit(remove_socket_file);
    return listener;
}

int accept_peer(int listener) {
    const int socket = accept_socket(listener);
    if (socket < 0)
        ::poll(nullptr, 0, 10); // out of descriptors, most likely: do not spin
    else if (peer_is_this_user(socket))
        return socket;
    close(socket);
    return -1;
}

int reach_launcher(const std::string& address) {
    const auto socket = static_cast<int>(std::strtol(address.c_str(), nullptr, 10));
    if (socket <= 0 || !peer_is_this_user(socket))
        return -1;
    fcntl(socket, F_SETFD, FD_CLOEXEC);
    return socket;
}

} // namespace detail
} // namespace livecpp
