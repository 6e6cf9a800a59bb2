// The compiled part of fmt, for the tarball. conda-forge has it only as a shared library, and as headers
// alone it adds seconds to every file that uses it.
#include <fmt/format-inl.h>

template auto fmt::detail::dragonbox::to_decimal(float) noexcept -> decimal_fp<float>;
template auto fmt::detail::dragonbox::to_decimal(double) noexcept -> decimal_fp<double>;
template auto fmt::detail::thousands_sep_impl(locale_ref) -> thousands_sep_result<char>;
template auto fmt::detail::decimal_point_impl(locale_ref) -> char;
template auto fmt::locale_ref::get<std::locale>() const -> std::locale;
