// Output for the C twins: the semihosting of stdlib/rt/cortex_m, and the least that can print a number.

#include <stdbool.h>
#include <stdint.h>

static inline uint32_t request(uint32_t operation, const void *parameters) {
  register uint32_t r0 __asm__("r0") = operation;
  register const void *r1 __asm__("r1") = parameters;
  __asm__ volatile("bkpt 0xab" : "+r"(r0) : "r"(r1) : "memory");
  return r0;
}

static inline void put_text(const char *text) {
  static uint32_t handle;
  uint32_t count = 0;
  while (text[count]) count++;
  if (!handle) handle = request(0x01, (uint32_t[]){(uint32_t)":tt", 4, 3});
  uint32_t end = (uint32_t)text + count;
  while (count) count = request(0x05, (uint32_t[]){handle, end - count, count});
}

static inline void put_digits(uint32_t value, bool is_negative, uint32_t base, int width) {
  char room[12], *first = room + 11;
  *first = 0;
  do {
    uint32_t digit = value % base;
    *--first = digit + (base > 10 && digit > 9 ? 'a' - 10 : '0');
    value /= base;
  } while (--width > 0 || value);
  if (is_negative) *--first = '-';
  put_text(first);
}

static inline void put_unsigned(uint32_t value) { put_digits(value, false, 10, 0); }
static inline void put_signed(int32_t value) { put_digits(value < 0 ? -(uint32_t)value : value, value < 0, 10, 0); }
static inline void put_hex(uint32_t value, int width) { put_digits(value, false, 16, width); }
