// What every plugin sees first, precompiled: the common standard headers and value printing.
#pragma once

#include "dialect.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <iostream>
#include <limits>
#include <map>
#include <memory>
#include <numeric>
#include <set>
#include <string>
#include <tuple>
#include <unordered_map>
#include <utility>
#include <vector>
#if LIVECPP_STANDARD >= 201703L
#include <optional>
#include <string_view>
#endif

#include "marks.h"
#include "reaching.h"
#include "scaffolding.h"
#include "show.h"
