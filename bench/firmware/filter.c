#include "output.h"

static const float TAPS[8] = {0.02f, 0.08f, 0.17f, 0.23f, 0.23f, 0.17f, 0.08f, 0.02f};

struct filter {
  float history[8];
  uint32_t next;
};

static float step(struct filter *self, float sample) {
  self->history[self->next % 8] = sample;
  self->next++;
  float total = 0;
  for (uint32_t tap = 0; tap < 8; tap++) total += TAPS[tap] * self->history[(self->next + tap) % 8];
  return total;
}

int twin_main(void) {
  struct filter filter = {0};
  int peak = 0;
  for (int time = 0; time < 32; time++) {
    int out = step(&filter, time % 16 < 8 ? 1000.0f : -500.0f);
    if (out > peak) peak = out;
    put_signed(time), put_text(": "), put_signed(out), put_text("\n");
  }
  put_text("peak "), put_signed(peak), put_text("\n");
  return 0;
}
