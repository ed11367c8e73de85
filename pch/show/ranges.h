// The forms of arrays, containers, views, container adaptors and tuples.
#pragma once

#include <iterator>
#include <tuple>
#include <utility>
#include <vector>

#include "printer.h"

namespace livecpp {
namespace values {

// Writes `count` elements that lie `stride` bytes apart.
void write_array(Printer& printer, Erased first, std::size_t count, std::size_t stride);
void write_list(Printer& printer, const Erased* items, std::size_t count);

inline namespace own LIVECPP_PER_PLUGIN {

using std::begin;
using std::end;

// Views name their traversal in iterator_concept, and other iterators in iterator_category, if at all.
template <class It> typename It::iterator_concept traversal(int, int);
template <class It> typename It::iterator_category traversal(int, long);
template <class It> std::forward_iterator_tag traversal(long, long);

// The iterator of a range that printing would not use up, as it would a generator.
template <class T, class It = decltype(begin(std::declval<T&>())),
          class = decltype(void(std::declval<It&>() != end(std::declval<T&>())), void(++std::declval<It&>())),
          class = If<!std::is_void<decltype(*std::declval<It&>())>::value>>
using IteratorOf = If<!std::is_same<decltype(traversal<It>(0, 0)), std::input_iterator_tag>::value, It>;

template <class T, class = void> struct IsRange : std::false_type {};
template <class T> struct IsRange<T, decltype(void(std::declval<IteratorOf<T>>()))> : std::true_type {};

// Such as a filter_view. `T` may be a reference.
template <class T, class Range = typename std::remove_reference<T>::type, bool = std::is_class<Range>::value>
struct IsMutableOnlyRange : std::false_type {};
template <class T, class Range>
struct IsMutableOnlyRange<T, Range, true>
    : Choose<IsRange<const Range>::value, std::false_type, IsRange<Range>> {};

struct ArrayForm {
    template <class T, std::size_t N> static void write(Printer& printer, T (&array)[N]) {
        write_array(printer, Erased{array, &At<T>::format}, N, sizeof(T));
    }
};

struct RangeForm {
    template <class T, class It = IteratorOf<T>> static void write(Printer& printer, T& range) {
        List list(printer, count(range, 0));
        It at = begin(range);
        for (auto stop = end(range); at != stop && list.next(); ++at) {
            auto&& element = *at;
            write_element<T>(printer, element, 0);
        }
        list.close();
    }

    template <class T> static auto count(T& range, int) -> decltype(static_cast<std::size_t>(range.size())) {
        return static_cast<std::size_t>(range.size());
    }
    template <class T> static std::size_t count(T&, long) { return unknown_count; }

    template <class T, class Entry, class = typename T::mapped_type>
    static auto write_element(Printer& printer, Entry& entry, int) -> decltype(void(entry.second)) {
        values::format(printer, entry.first);
        values::write(printer, " => ");
        values::format(printer, entry.second);
    }
    template <class T, class Element> static void write_element(Printer& printer, Element& element, long) {
        values::format(printer, element);
    }
};

// The commonest container, without the cost of instantiating its iterators.
struct VectorForm {
    template <class T, class Allocator>
    static If<!std::is_same<T, bool>::value> write(Printer& printer,
                                                   const std::vector<T, Allocator>& vector) {
        write_array(printer, Erased{vector.data(), &At<const T>::format}, vector.size(), sizeof(T));
    }
};

// stack, queue and priority_queue keep their container in the protected member `c`.
struct AdaptorForm {
    template <class T> struct IsExtensible : Bool<__is_class(T) && !__is_final(T)> {};

    template <class T> struct Opened : T {
        template <class Self = Opened>
        static auto container(const T& adaptor) -> decltype(adaptor.*&Self::c) {
            return adaptor.*&Self::c;
        }
    };

    template <class T, class = typename T::container_type, class = If<IsExtensible<T>::value>>
    static auto write(Printer& printer, const T& adaptor) -> decltype(void(Opened<T>::container(adaptor))) {
        values::format(printer, Opened<T>::container(adaptor));
    }
};

struct TupleForm {
    template <class A, class B> static void write(Printer& printer, const std::pair<A, B>& pair) {
        const Erased items[] = {values::erase(pair.first), values::erase(pair.second)};
        write_list(printer, items, 2);
    }

    template <class... T> static void write(Printer& printer, const std::tuple<T...>& tuple) {
        write_items(printer, tuple, typename CountTo<sizeof...(T)>::type());
    }

    template <class T, std::size_t... I>
    static void write_items(Printer& printer, const T& tuple, Indices<I...>) {
        const Erased items[] = {values::erase(std::get<I>(tuple))..., Erased()};
        write_list(printer, items, sizeof...(I));
        static_cast<void>(tuple); // Unused when empty.
    }
};

} // namespace own LIVECPP_PER_PLUGIN
} // namespace values
} // namespace livecpp
