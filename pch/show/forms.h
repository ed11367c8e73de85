// Chooses how a value is written.
//
// A form is a struct whose `write(Printer&, value)` is callable for just the types that it can
// print. Forms are tried in order, and those after the first match are never instantiated.
#pragma once

#include "chrono.h"
#include "custom.h"
#include "described.h"
#include "enums.h"
#include "fields.h"
#include "prebuilt.h"
#include "printer.h"
#include "ranges.h"
#include "scalars.h"
#include "text.h"
#include "wrappers.h"

namespace livecpp {
namespace values {
inline namespace own LIVECPP_PER_PLUGIN {

template <class T, class Forms, class = void> struct FirstMatch;
template <class... Form> struct Forms {};

template <class T, class Form, class... Rest, class Otherwise>
struct FirstMatch<T, Forms<Form, Rest...>, Otherwise> : FirstMatch<T, Forms<Rest...>> {};

template <class T, class Form, class... Rest>
struct FirstMatch<T, Forms<Form, Rest...>,
                  decltype(Form::write(std::declval<Printer&>(), std::declval<T&>()))> {
    using type = Form;
};

// Text and smart pointers come before operator<<, since the standard library's own says less.
using ClassForms = Forms<StringForm, HookForm, GlobalHookForm, SmartPointerForm, StreamForm, GlobalStreamForm,
                         VectorForm, OptionalForm, RangeForm, TupleForm, VariantForm, ExpectedForm, TimeForm,
                         AdaptorForm, ProxyForm, OrderingForm, FieldsForm, DescribedForm, AddressForm>;
using EnumForms = Forms<HookForm, GlobalHookForm, StreamForm, GlobalStreamForm, EnumForm>;
using BuiltInForms = Forms<NumberForm, CStringForm, PointerForm, ArrayForm, AddressForm>;

template <class T>
using FormsFor =
    Choose<__is_class(T) || __is_union(T), ClassForms, Choose<__is_enum(T), EnumForms, BuiltInForms>>;

} // namespace own LIVECPP_PER_PLUGIN

template <class T> static inline void format(Printer& printer, T& value) {
    FirstMatch<T, FormsFor<T>>::type::write(printer, value);
}

} // namespace values
} // namespace livecpp
