// Framing: a 32-bit size, then 64-bit numbers and counted strings, in the machine's byte order.
#include "wire.h"

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <sys/socket.h>
#include <unistd.h>

namespace livecpp {
namespace detail {
namespace {

const size_t header_size = sizeof(uint32_t);
const size_t descriptor_limit = 8;

void collect_descriptors(msghdr& message, std::vector<int>& descriptors) {
    const cmsghdr* control = CMSG_FIRSTHDR(&message);
    if (!control || control->cmsg_level != SOL_SOCKET || control->cmsg_type != SCM_RIGHTS)
        return;
    const int* first = reinterpret_cast<const int*>(CMSG_DATA(control));
    descriptors.insert(descriptors.end(), first, first + (control->cmsg_len - CMSG_LEN(0)) / sizeof(int));
}

} // namespace

Writer& Writer::number(uint64_t value) {
    bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
    return *this;
}

Writer& Writer::text(const std::string& value) {
    number(value.size());
    bytes += value;
    return *this;
}

std::string Writer::framed() const {
    const auto size = static_cast<uint32_t>(bytes.size());
    return std::string(reinterpret_cast<const char*>(&size), header_size) + bytes;
}

void Writer::send(int socket) const {
    const std::string message = framed();
    for (size_t done = 0; done < message.size();) {
        const ssize_t sent = ::send(socket, &message[done], message.size() - done, MSG_NOSIGNAL);
        if (sent >= 0)
            done += static_cast<size_t>(sent);
        else if (errno != EINTR)
            return;
    }
}

uint64_t Reader::number() {
    uint64_t value = 0;
    if (bytes.size() - position < sizeof value) {
        overrun = true;
        return 0;
    }
    std::memcpy(&value, &bytes[position], sizeof value);
    position += sizeof value;
    return value;
}

std::string Reader::text() {
    const size_t size = length(1);
    position += size;
    return bytes.substr(position - size, size);
}

size_t Reader::count() { return length(sizeof(uint64_t)); }

size_t Reader::length(size_t item_size) {
    const uint64_t items = number();
    if (items <= (bytes.size() - position) / item_size)
        return items;
    overrun = true;
    return 0;
}

bool Connection::receive() {
    char chunk[16384];
    alignas(cmsghdr) char control[CMSG_SPACE(descriptor_limit * sizeof(int))];
    while (received.size() < expected_size()) {
        iovec space = {chunk, std::min(sizeof chunk, expected_size() - received.size())};
        msghdr message = {};
        message.msg_iov = &space;
        message.msg_iovlen = 1;
        message.msg_control = control;
        message.msg_controllen = sizeof control;
        const ssize_t size = recvmsg(socket, &message, MSG_DONTWAIT | MSG_CMSG_CLOEXEC);
        if (size <= 0)
            return size < 0 && errno == EAGAIN;
        collect_descriptors(message, descriptors);
        received.append(chunk, static_cast<size_t>(size));
        if (descriptors.size() > descriptor_limit || expected_size() > header_size + message_size_limit)
            return false;
    }
    return true;
}

bool Connection::take_message(std::string& message) {
    if (received.size() < expected_size())
        return false;
    message = received.substr(header_size);
    std::string().swap(received);
    return true;
}

void Connection::close_descriptors() {
    for (const int descriptor : descriptors)
        ::close(descriptor);
    descriptors.clear();
}

void Connection::close() {
    close_descriptors();
    ::close(socket);
    socket = -1;
}

size_t Connection::expected_size() const {
    uint32_t size = 0;
    if (received.size() >= header_size)
        std::memcpy(&size, received.data(), header_size);
    return header_size + size;
}

} // namespace detail
} // namespace livecpp
