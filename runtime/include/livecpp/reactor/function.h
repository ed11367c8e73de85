// Function, which records a routine, and Call, by which a routine reaches the host.
#ifndef LIVECPP_REACTOR_FUNCTION_H
#define LIVECPP_REACTOR_FUNCTION_H

#include "pointers.h"
#include "routine.h"

namespace livecpp {
namespace reactor {
namespace detail {

/// The Reactor type for a C++ one. A pointer to anything but a number or pointer is a Pointer<Byte>.
template <typename X, typename = int> struct FromNative {
    static_assert(sizeof(X*) == 0, "a routine passes only numbers and pointers; pass this by pointer");
};
template <typename X> using Recorded = typename FromNative<typename std::remove_cv<X>::type>::Found;
template <> struct FromNative<void> {
    using Found = Void;
};
template <typename X> struct FromNative<X, When<std::is_arithmetic<X>::value && sizeof(X) <= 8>> {
    using Found = Number<Either<std::is_floating_point<X>::value || std::is_same<X, bool>::value, X,
                                Integer<sizeof(X), std::is_signed<X>::value>>,
                         1>;
};
template <typename X> struct FromNative<X, When<std::is_enum<X>::value>> {
    using Found = Recorded<typename std::underlying_type<X>::type>;
};
template <typename X> struct FromNative<X*> {
    using Found =
        Pointer<Recorded<Either<std::is_arithmetic<X>::value || std::is_pointer<X>::value, X, uint8_t>>>;
};

/// The C++ type for a Reactor one. A pointer to a vector points to its first lane.
template <typename T> struct ToNative {
    using Found = void;
};
template <typename T> using Native = typename ToNative<T>::Found;
template <typename L, int N> struct ToNative<Number<L, N>> {
    using Found = L;
};
template <typename T> struct ToNative<Pointer<T>> {
    using Found = Either<std::is_same<T, Byte>::value, void, Native<T>>*;
};

template <int Index, typename... A> struct Nth {
    static_assert(sizeof(Nth*) == 0, "Arg<> names an argument that the Function lacks; they count from 0");
};
template <int Index, typename First, typename... A> struct Nth<Index, First, A...> : Nth<Index - 1, A...> {};
template <typename First, typename... A> struct Nth<0, First, A...> {
    using Found = First;
};

constexpr bool are_scalars() { return true; }
template <typename... Rest> constexpr bool are_scalars(Type first, Rest... rest) {
    return first.lanes == 1 && are_scalars(rest...);
}

/// What every Function has, whatever its signature.
class Recording {
public:
    Recording(const Recording&) = delete;
    Recording& operator=(const Recording&) = delete;
    ~Recording() { recorder->end(); }

protected:
    /// `types` has the result and then the parameters, and ends with a Void.
    LIVECPP_RECORDS explicit Recording(const Type* types) : recorder(Recorder::start(types[0])) {
        while ((++types)->kind != Kind::none) {
            const Value parameter = recorder->new_value(*types);
            append_type(parameters.append(parameters.empty() ? "" : ", "), *types);
            append_value(parameters.append(" "), parameter);
        }
        parameters.append(parameters.empty() ? "void" : "");
    }

    Value argument(Type type, unsigned index) const { return {type, 0, recorder->number, 0, index + 1}; }

    LIVECPP_RECORDS std::shared_ptr<Routine> finish(const char* name, Level level, const char* flags) {
        return std::shared_ptr<Routine>(new Routine(*recorder, parameters, name, level, flags));
    }

private:
    std::shared_ptr<Recorder> recorder;
    std::string parameters;
};

template <typename Signature, typename R, typename... A> class FunctionOf : Recording {
    static_assert(are_scalars(type_of<R>(), type_of<A>()...),
                  "compilers pass a vector in different ways; pass a Pointer to it");

public:
    FunctionOf() : Recording(Types{{type_of<R>(), type_of<A>()..., Void::type()}}.each) {}

    template <int Index, typename T = typename Nth<Index, A...>::Found> RValue<T> Arg() const {
        return RValue<T>(argument(type_of<T>(), Index));
    }

    /// Ends the recording, and waits for the compiler or the cache. `flags` are as for `livecpp run`.
    RoutineT<Signature> operator()(const char* name, Level level = Level::optimised, const char* flags = "") {
        return RoutineT<Signature>(finish(name, level, flags));
    }

private:
    struct Types {
        Type each[sizeof...(A) + 2];
    };
};

/// `arguments` ends with a value that has no lanes.
LIVECPP_RECORDS Value call(Type result, const void* function, const Value* arguments) {
    Recorder& recorder = Recorder::current();
    const Value callee = bind(function);
    Value returned = {};
    if (result.kind == Kind::none)
        recorder.begin_line();
    else
        returned = recorder.begin_value(result);
    recorder.write("((");
    recorder.write(result);
    recorder.write(arguments->type.lanes == 0 ? " (*)(void" : " (*)(");
    for (const Value* each = arguments; each->type.lanes != 0; ++each) {
        recorder.write(each == arguments ? "" : ", ");
        recorder.write(each->type);
    }
    recorder.write("))");
    recorder.write(callee);
    recorder.write(")(");
    for (const Value* each = arguments; each->type.lanes != 0; ++each) {
        recorder.write(each == arguments ? "" : ", ");
        recorder.write(*each);
    }
    recorder.write(");\n");
    recorder.sizes.forget();
    if (!function)
        recorder.refuse("Call is given a null function, or a routine that failed");
    return returned;
}

template <typename P, typename X, When<Source<Recorded<P>, X>::value> = 0> Value pass(const X& x) {
    return Source<Recorded<P>, X>::get(x);
}
template <typename P, typename X, When<std::is_pointer<P>::value && std::is_convertible<X*, P>::value> = 0>
Value pass(X* address) {
    return bind(static_cast<P>(address));
}

} // namespace detail

/// Records all that this thread does with Reactor's types, from its construction until it is called.
template <typename Signature> class Function;
template <typename R, typename... A>
class Function<R(A...)> : public detail::FunctionOf<detail::Native<R>(detail::Native<A>...), R, A...> {};
template <typename R> class Function<R(Void)> : public Function<R()> {};

/// The same, for a signature in C++'s own types, which the handle then has exactly.
template <typename Signature> class FunctionT;
template <typename R, typename... A>
class FunctionT<R(A...)> : public detail::FunctionOf<R(A...), detail::Recorded<R>, detail::Recorded<A>...> {};

template <typename R, typename... P, typename... X>
RValue<detail::Recorded<R>> Call(R (*function)(P...), const X&... arguments) {
    static_assert(sizeof...(P) == sizeof...(X), "Call needs one argument for each parameter of the function");
    const detail::Value values[] = {detail::pass<P>(arguments)..., {}};
    const detail::Type result = detail::type_of<detail::Recorded<R>>();
    return RValue<detail::Recorded<R>>(detail::call(result, reinterpret_cast<const void*>(function), values));
}

/// The new routine keeps `routine` alive.
template <typename R, typename... P, typename... X>
RValue<detail::Recorded<R>> Call(const RoutineT<R(P...)>& routine, const X&... arguments) {
    using Link = std::pair<std::shared_ptr<Routine>, std::shared_ptr<void>>;
    std::shared_ptr<void>& callees = detail::Recorder::current().callees;
    callees.reset(new Link(routine, callees));
    return Call(routine.getEntry(), arguments...);
}

} // namespace reactor
} // namespace livecpp

#endif
