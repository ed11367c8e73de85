// Linux allows a process about 65,000 mappings, and the loader takes two to five for each plugin.
#ifndef LIVECPP_LINUX_MAPPINGS_H
#define LIVECPP_LINUX_MAPPINGS_H

#include "../address.h"

#include <string>
#include <vector>

namespace livecpp {
namespace detail {

/// False, with a reason, if another plugin would take mappings that the host may need.
bool has_mappings_to_spare(std::string& error);

/// Once mappings are scarce, makes a plugin that has not run yet share one with its neighbours.
void economise_mappings(Range image, const std::vector<Range>& segments);

} // namespace detail
} // namespace livecpp

#endif
