// The messages between prompt and host. cli/host/wire.rs is the other side.
#ifndef LIVECPP_WIRE_H
#define LIVECPP_WIRE_H

#include <cstdint>
#include <string>
#include <vector>

namespace livecpp {
namespace detail {

const uint64_t protocol_version = 2;
const uint32_t message_size_limit = 64U << 20U;

enum class Request : uint8_t {
    join,
    missing,
    run,
    open_library,
    retract,
    interrupt,
    resume,
    stash,
    stashed,
    exposed,
    quit,
    /// To a Console, in answer to an order.
    finished,
    modules,
    reserve,
    install
};
/// The last four are orders to a child: a Console's, and the one for a module.
enum class Reply : uint8_t {
    hello,
    answer,
    waiting,
    interrupt_pending,
    outcome,
    compile,
    load,
    clean_up,
    module
};

/// Builds one message.
class Writer {
public:
    explicit Writer(Reply kind) { number(static_cast<uint64_t>(kind)); }
    Writer& number(uint64_t value);
    Writer& text(const std::string& value);
    std::string framed() const;
    /// A failure is left for the next read of the socket to find.
    void send(int socket) const;

private:
    std::string bytes;
};

/// Takes one message apart. Reading past its end gives zeros and makes it malformed.
class Reader {
public:
    explicit Reader(const std::string& message) : bytes(message) {}
    uint64_t number();
    std::string text();
    /// The length of a list, which is never more than the rest of the message could hold.
    size_t count();
    bool well_formed() const { return !overrun && position == bytes.size(); }

private:
    size_t length(size_t item_size);

    const std::string& bytes;
    size_t position = 0;
    bool overrun = false;
};

/// Gathers what a peer sends, without ever waiting for it.
struct Connection {
    explicit Connection(int connected) : socket(connected) {}
    /// False when the peer is gone or has broken a limit.
    bool receive();
    /// Moves out the message that receive() completed, if it did.
    bool take_message(std::string& message);
    void close_descriptors();
    void close();

    int socket;
    /// The console whose child is the peer, if it is one.
    const void* console = nullptr;
    std::vector<int> descriptors;

private:
    size_t expected_size() const;

    std::string received;
};

} // namespace detail
} // namespace livecpp

#endif
