// Instantiates the writing of the commonest values.
#include "prebuilt.h"

#include "forms.h"

namespace livecpp {
namespace values {

template <class T> void Prebuilt<T>::format(Printer& printer, const volatile void* address) {
    values::format(printer, *static_cast<const T*>(const_cast<const void*>(address)));
}

#define LIVECPP_INSTANTIATE(T) template struct Prebuilt<T>;
LIVECPP_EACH_PREBUILT(LIVECPP_INSTANTIATE)
#undef LIVECPP_INSTANTIATE

} // namespace values
} // namespace livecpp
