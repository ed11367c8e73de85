// The host of a prompt that was given none: it sleeps until a submission comes, and ends with the prompt.
#include "src/dispatch.h"
#include "src/transport.h"

#include <livecpp/livecpp.h>

// Before main, because the prompt may be gone by then.
__attribute__((constructor)) static void tie_to_prompt() { livecpp::detail::end_with_prompt(); }

int main() {
    for (;;) {
        livecpp::detail::wait_for_job();
        livecpp::poll();
    }
}
