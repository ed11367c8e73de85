// The requests that run code in the host.
#ifndef LIVECPP_JOB_H
#define LIVECPP_JOB_H

#include "destructors.h"
#include "install.h"
#include "outcome.h"
#include "plugins.h"
#include "wire.h"

namespace livecpp {
namespace detail {

struct Redirect {
    Place function;
    bool has_body;
    Place body;
};

struct Binding {
    Place slot;
    Place value;
};

struct Job {
    Request kind = Request::run;
    std::string path;
    uint64_t plugin = 0;
    std::vector<Place> initialisers;
    std::vector<Binding> bindings;
    std::vector<Redirect> redirects;
    Retraction retraction;
    std::vector<Image> images;
    /// Those of which an install reports the calls under way.
    std::vector<Range> functions;
};

Job read_job(Request kind, Reader& reader);
Outcome perform(const Job& job);
Writer describe(const Outcome& outcome);

} // namespace detail
} // namespace livecpp

#endif
