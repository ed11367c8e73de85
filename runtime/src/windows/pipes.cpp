// Makes and opens named pipes that are private to the user.
#include "pipes.h"

namespace livecpp {
namespace detail {
namespace {

const DWORD pipe_capacity = 65536;

/// Lets in the user that this process runs as, and no one else.
class OnlyThisUser {
public:
    /// Null on failure, which must not be taken for the default security.
    SECURITY_ATTRIBUTES* attributes() {
        HANDLE token = nullptr;
        if (OpenProcessToken(GetCurrentProcess(), TOKEN_QUERY, &token) == 0)
            return nullptr;
        DWORD size = 0;
        const bool has_user = GetTokenInformation(token, TokenUser, &user, sizeof user, &size) != 0;
        CloseHandle(token);
        const bool is_made =
            has_user && InitializeAcl(&list.head, sizeof list, ACL_REVISION) != 0 &&
            AddAccessAllowedAce(&list.head, ACL_REVISION, GENERIC_ALL, user.head.User.Sid) != 0 &&
            InitializeSecurityDescriptor(&descriptor, SECURITY_DESCRIPTOR_REVISION) != 0 &&
            SetSecurityDescriptorDacl(&descriptor, TRUE, &list.head, FALSE) != 0;
        made = {sizeof made, &descriptor, FALSE};
        return is_made ? &made : nullptr;
    }

private:
    template <typename Head> struct alignas(void*) WithRoom {
        Head head;
        char room[sizeof(ACCESS_ALLOWED_ACE) + SECURITY_MAX_SID_SIZE];
    };
    WithRoom<TOKEN_USER> user = {};
    WithRoom<ACL> list = {};
    SECURITY_DESCRIPTOR descriptor = {};
    SECURITY_ATTRIBUTES made = {};
};

HANDLE or_null(HANDLE handle) { return handle == INVALID_HANDLE_VALUE ? nullptr : handle; }

} // namespace

HANDLE serve_pipe(const std::string& name, bool is_first) {
    OnlyThisUser security;
    SECURITY_ATTRIBUTES* attributes = security.attributes();
    if (!attributes)
        return nullptr;
    const DWORD access =
        PIPE_ACCESS_DUPLEX | FILE_FLAG_OVERLAPPED | (is_first ? FILE_FLAG_FIRST_PIPE_INSTANCE : 0);
    return or_null(CreateNamedPipeW(wide(name).c_str(), access, PIPE_TYPE_BYTE | PIPE_REJECT_REMOTE_CLIENTS,
                                    PIPE_UNLIMITED_INSTANCES, pipe_capacity, pipe_capacity, 0, attributes));
}

HANDLE open_pipe(const std::string& name, DWORD flags) {
    // The server may learn who we are, but may not act as us.
    return or_null(CreateFileW(wide(name).c_str(), GENERIC_READ | GENERIC_WRITE, 0, nullptr, OPEN_EXISTING,
                               flags | SECURITY_SQOS_PRESENT | SECURITY_IDENTIFICATION, nullptr));
}

} // namespace detail
} // namespace livecpp
