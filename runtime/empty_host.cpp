// The host of a prompt that was given none: it sleeps until a submission comes, and ends with the prompt.
#include "src/dispatch.h"
#include "src/transport.h"

#include <livecpp/livecpp.h>

// Before main, because the prompt may be gone by then.
static const bool is_tied_to_prompt = (livecpp::detail::end_with_prompt(), true);

int main() {
    for (;;) {
        livecpp::detail::wait_for_job();
        livecpp::poll();
    }
}
