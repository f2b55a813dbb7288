#include "output.h"

static void make_table(uint32_t table[256]) {
  for (uint32_t index = 0; index < 256; index++) {
    uint32_t entry = index;
    for (int bit = 0; bit < 8; bit++) entry = entry & 1 ? entry >> 1 ^ 0xEDB88320 : entry >> 1;
    table[index] = entry;
  }
}

int twin_main(void) {
  uint32_t table[256];
  make_table(table);
  uint32_t crc = 0xFFFFFFFF;
  for (uint32_t block = 0; block < 4; block++) {
    for (uint32_t index = 0; index < 1000; index++) crc = table[(crc ^ (index * 7 + block)) & 0xFF] ^ crc >> 8;
    put_text("block "), put_unsigned(block), put_text(": "), put_hex(~crc, 8), put_text("\n");
  }
  return 0;
}
