/* Whether a function may be called through our declaration of it. Ours have void * for handles and
 * int for enums, so the types are not equal; but they must travel in the same way. */
#include <cstddef>
#include <type_traits>

template <class Ours, class Theirs> constexpr bool same_value();

template <class T> constexpr bool is_whole = std::is_integral_v<T> || std::is_enum_v<T>;

template <class Ours, class Theirs> constexpr bool same_pointer()
{
    using Target = std::remove_cv_t<std::remove_pointer_t<Ours>>;
    if constexpr (!std::is_pointer_v<Theirs>) /* CUDA's device addresses are integers */
        return std::is_void_v<Target> && is_whole<Theirs> && sizeof(Theirs) == sizeof(Ours);
    else if constexpr (std::is_void_v<Target>)
        return true;
    else
        return same_value<Target, std::remove_cv_t<std::remove_pointer_t<Theirs>>>();
}

template <class Ours, class Theirs> constexpr bool same_value()
{
    if constexpr (std::is_pointer_v<Ours>)
        return same_pointer<Ours, Theirs>();
    else if constexpr (is_whole<Ours> && is_whole<Theirs>)
        return sizeof(Ours) == sizeof(Theirs);
    else
        return std::is_same_v<Ours, Theirs>;
}

template <class Ours> struct Call;
template <class Result, class... Ours> struct Call<Result(Ours...)> {
    template <class TheirResult, class... Theirs>
    static constexpr bool matches(TheirResult (*)(Theirs...))
    {
        if constexpr (sizeof...(Ours) != sizeof...(Theirs))
            return false;
        else
            return same_value<Result, TheirResult>() && (same_value<Ours, Theirs>() && ...);
    }
};

constexpr bool same_text(const char *a, const char *b)
{
    return *a == *b && (!*a || same_text(a + 1, b + 1));
}

#define TEXT_OF(symbol) #symbol

/* A header may rename a function by a macro; `name` is what we look up, before any such macro. */
#define CHECK_FUNCTION(result, name, symbol, parameters)                              \
    static_assert(same_text(name, TEXT_OF(symbol)), name " is now " TEXT_OF(symbol)); \
    static_assert(Call<result parameters>::matches(&symbol), name " is called differently");

#define CHECK_CONSTANT(constant, value) static_assert((constant) == (value), #constant " differs");
