// Framing: a 32-bit size, then 64-bit numbers and counted strings, in the machine's byte order.
#include "wire.h"

#include "channel.h"
#include "output.h"

#include <algorithm>
#include <cstring>

namespace livecpp {
namespace detail {
namespace {

const size_t header_size = sizeof(uint32_t);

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

void Writer::send(int socket) const { send_all(socket, framed()); }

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
    while (received.size() < expected_size()) {
        const size_t wanted = std::min(sizeof chunk, expected_size() - received.size());
        const ptrdiff_t size = receive_some(socket, chunk, wanted, descriptors);
        if (size <= 0)
            return size == 0;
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
        close_descriptor(descriptor);
    descriptors.clear();
}

void Connection::close() {
    close_descriptors();
    close_channel(socket);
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
