#include "output.h"

static void sort(int32_t values[31]) {
  for (int sorted = 1; sorted < 31; sorted++) {
    int32_t value = values[sorted];
    int place = sorted;
    for (; place > 0 && values[place - 1] > value; place--) values[place] = values[place - 1];
    values[place] = value;
  }
}

int twin_main(void) {
  uint32_t seed = 1;
  for (int round = 0; round < 4; round++) {
    int32_t readings[31];
    for (int index = 0; index < 31; index++) {
      seed = seed * 1664525 + 1013904223;
      readings[index] = (int32_t)seed >> 20;
    }
    sort(readings);
    put_text("round "), put_signed(round), put_text(": from "), put_signed(readings[0]);
    put_text(" to "), put_signed(readings[30]), put_text(", median "), put_signed(readings[15]), put_text("\n");
  }
  return 0;
}
