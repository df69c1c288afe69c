// Comes before the source of a library, and so before its macros. The macros of `defines` come
// earlier still, which is why every name here is a reserved one. It spells a host function's types
// in the numbers of gpubench_probe.h, with more kinds, and calls the function with arguments that
// are given by address.
// clang-format off
#include <cstdlib>
#include <cstring>
#include <cxxabi.h>
#include <exception>
#include <string>
#include <type_traits>
#include <typeinfo>

#define __GPUBENCH_EXPORT extern "C" __attribute__((visibility("default")))

namespace __gpubench {

// In the order of KINDS in types.lua.
enum { __stream = 4, __text, __handle, __reference, __object, __enumerated, __nothing, __unsupported };

typedef unsigned long long __word;
template <__word _Kind, __word _Size = sizeof(void *), __word _Element = __any, __word _Alignment = 0>
struct __spelled { static const __word __value = _Kind | _Element << 4 | _Alignment << 8 | _Size << 24; };

// Whether a value is no more than its bytes, so that a script can make one.
template <class _Type, class = void> struct __is_plain : std::false_type {};
template <class _Type> struct __is_plain<_Type, decltype(void(sizeof(_Type[1])))>
    : std::integral_constant<bool, std::is_trivially_destructible<_Type>::value && !std::is_polymorphic<_Type>::value> {};

template <class _Type> struct __parameter : std::conditional<__is_plain<_Type>::value, __code<_Type>, __spelled<__unsupported> >::type {};
template <class _Type> struct __parameter<_Type *>
    : std::conditional<__is_plain<_Type>::value || std::is_void<_Type>::value || __pointee<_Type>::__element != __any,
                       __code<_Type *>, __spelled<__handle> >::type {};
template <class _Type> struct __parameter<_Type *__restrict__> : __parameter<_Type *> {};
template <class _Type> struct __parameter<const _Type> : __parameter<_Type> {};
template <> struct __parameter<cudaStream_t> : __spelled<__stream> {};
template <> struct __parameter<const char *> : __spelled<__text> {};

template <class _Type> struct __writable : __spelled<__reference, sizeof(_Type), __pointee<_Type>::__element, alignof(_Type)> {};
template <class _Type, bool _Copied> struct __referred
    : std::conditional<!__is_plain<_Type>::value, __spelled<__object>,
                       typename std::conditional<_Copied && !std::is_array<_Type>::value, __parameter<_Type>, __writable<_Type> >::type>::type {};
// A stream or a handle that is taken by reference is still one that the function only reads.
template <class _Type> struct __parameter<_Type &> : __referred<_Type, std::is_const<_Type>::value || std::is_same<_Type, cudaStream_t>::value> {};
template <class _Type> struct __parameter<_Type &&> : __referred<_Type, true> {};

// The argument itself, from the address of its value. Where the value is an address of the
// script's, the argument lies there.
template <class _Type> typename std::remove_reference<_Type>::type &__argument(void *__at) {
    const __word __kind = __parameter<_Type>::__value & 15;
    void *__address = __kind == __reference || __kind == __object ? *static_cast<void **>(__at) : __at;
    return *static_cast<typename std::remove_reference<_Type>::type *>(__address);
}

// A result that a script could do nothing with is dropped.
template <class _Type> struct __result
    : std::conditional<std::is_enum<_Type>::value, __spelled<__enumerated, sizeof(_Type), __of<_Type>::__element>, __parameter<_Type> >::type {};
template <class _Type, class _Value = typename std::remove_cv<typename std::remove_reference<_Type>::type>::type>
struct __returned : std::conditional<__is_plain<_Value>::value, __result<_Value>, __spelled<__nothing> >::type {};

template <class _Type> void __keep(void *__to, const _Type &__from) { std::memcpy(__to, (const void *)&__from, sizeof __from); }

template <int... _Index> struct __indices {};
template <int _Count, int... _Index> struct __count : __count<_Count - 1, _Count - 1, _Index...> {};
template <int... _Index> struct __count<0, _Index...> : __indices<_Index...> {};

template <class _Result, class... _Types> struct __function {
    struct __table { __word __codes[1 + sizeof...(_Types)]; };
    static constexpr __table __signature() { return {{__returned<_Result>::__value, __parameter<_Types>::__value...}}; }

    static const char *__result_name() {
        return typeid(typename std::conditional<std::is_enum<_Result>::value, _Result, void>::type).name();
    }

    template <class _Caller, int... _Index>
    static void __invoke(void **__args, void *__to, __indices<_Index...>, std::true_type) {
        __keep(__to, _Caller::template __call<_Result>(static_cast<_Types &&>(__argument<_Types>(__args[_Index]))...));
    }
    template <class _Caller, int... _Index>
    static void __invoke(void **__args, void *, __indices<_Index...>, std::false_type) {
        (void)_Caller::template __call<_Result>(static_cast<_Types &&>(__argument<_Types>(__args[_Index]))...);
    }
    template <class _Caller> static void __call(void **__args, void *__to) {
        __invoke<_Caller>(__args, __to, __count<sizeof...(_Types)>(), std::integral_constant<bool, (__returned<_Result>::__value & 15) != __nothing>());
    }
};

template <class _Result, class... _Types> __function<_Result, _Types...> __host_function(_Result (*)(_Types...));

// The exception that is being handled. The text lasts until the next one.
inline const char *__thrown(const char *__what) {
    static std::string __words;
    const std::type_info *__type = abi::__cxa_current_exception_type();
    char *__name = __type ? abi::__cxa_demangle(__type->name(), 0, 0, 0) : 0;
    __words = __name ? __name : "an exception";
    std::free(__name);
    return (__what ? __words.append(": ").append(__what) : __words).c_str();
}

// NULL, or what was thrown.
inline const char *__guarded(void (*__call)(void **, void *), void **__args, void *__to) {
    try {
        __call(__args, __to);
        return 0;
    } catch (const std::exception &__error) {
        return __thrown(__error.what());
    } catch (const std::string &__error) {
        return __thrown(__error.c_str());
    } catch (const char *__error) {
        return __thrown(__error);
    } catch (...) {
        return __thrown(0);
    }
}

}

// The library's own CUDA runtime, which is linked into it.
__GPUBENCH_EXPORT int __gpubench_last_error() { return cudaGetLastError(); }
__GPUBENCH_EXPORT const char *__gpubench_error_name(int __error) { return cudaGetErrorName(cudaError_t(__error)); }
__GPUBENCH_EXPORT const char *__gpubench_error_text(int __error) { return cudaGetErrorString(cudaError_t(__error)); }

// Where there is no card the runtime always has an error to report, so launches are noted: the
// linker sends every <<< >>> through here.
extern "C" { __attribute__((visibility("default"))) unsigned __gpubench_launched; }
extern "C" unsigned __real___cudaPushCallConfiguration(dim3, dim3, size_t, void *);
extern "C" unsigned __wrap___cudaPushCallConfiguration(dim3 __grid, dim3 __block, size_t __shared, void *__on) {
    __atomic_store_n(&__gpubench_launched, 1, __ATOMIC_RELAXED);
    return __real___cudaPushCallConfiguration(__grid, __block, __shared, __on);
}
