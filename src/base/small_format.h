// The part of vsnprintf that the core's messages use, for bare metal. Newlib's own brings malloc
// with it, and its small variant cannot print 64 bits.
#pragma once

#include <cstdarg>
#include <cstdint>
#include <span>

namespace rondo {

// Knows %s, %.Ns, %.*s, %c, %p and %%, and %d, %u and %x with l, ll or z. What does not fit is cut,
// and `out` is always terminated.
inline void small_format(std::span<char> out, const char* format, va_list arguments) {
  char* next = out.data();
  const auto put = [&](char character) {
    if (next != &out.back()) *next++ = character;
  };
  for (; *format != '\0'; ++format) {
    if (*format != '%' || *++format == '%') {
      put(*format);
      continue;
    }
    size_t most = SIZE_MAX;
    if (*format == '.') {
      for (most = 0; *++format >= '0' && *format <= '9';)
        most = 10 * most + static_cast<size_t>(*format - '0');
      if (*format == '*') {
        most = static_cast<size_t>(va_arg(arguments, int));
        ++format;
      }
    }
    size_t bytes = sizeof(int);
    for (; *format == 'l' || *format == 'z'; ++format)
      bytes = *format == 'z' ? sizeof(size_t) : format[-1] == 'l' ? sizeof(int64_t) : sizeof(long);

    if (*format == 's') {
      for (const char* text = va_arg(arguments, const char*); most-- != 0 && *text != '\0';)
        put(*text++);
      continue;
    }
    uint64_t value = 0;
    if (*format == 'p') {
      put('0');
      put('x');
      value = reinterpret_cast<uintptr_t>(va_arg(arguments, void*));
    } else if (bytes == sizeof value) {
      value = va_arg(arguments, uint64_t);
    } else {
      value = *format == 'd' ? static_cast<uint64_t>(va_arg(arguments, int))
                             : va_arg(arguments, unsigned);
    }
    if (*format == 'c') {
      put(static_cast<char>(value));
      continue;
    }
    if (*format == 'd' && static_cast<int64_t>(value) < 0) {
      put('-');
      value = 0 - value;
    }
    const unsigned base = *format == 'x' || *format == 'p' ? 16 : 10;
    char digits[20];
    size_t count = 0;
    do digits[count++] = "0123456789abcdef"[value % base];
    while ((value /= base) != 0);
    while (count != 0) put(digits[--count]);
  }
  *next = '\0';
}

}  // namespace rondo
