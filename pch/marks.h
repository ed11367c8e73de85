// Marks the headers' own initialisers among those of a plugin.
#pragma once

#define LIVECPP_MARK(name)
#define LIVECPP_HEADERS
#define LIVECPP_END_OF_HEADERS(number)
