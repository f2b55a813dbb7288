#include "output.h"

static const uint8_t STREAM[20] = {9, 0x7E, 2, 10, 20, 30, 0x7E, 1, 5, 6, 0, 0x7E, 3, 200, 100, 1, 45, 0x7E, 0, 0};

enum state { IDLE, LENGTH, DATA, SUM };

struct event {
  enum { NOTHING, PACKET, DAMAGED } kind;
  uint8_t wanted, found;
};

struct decoder {
  enum state state;
  uint8_t left, sum;
};

static struct event take(struct decoder *self, uint8_t byte) {
  switch (self->state) {
  case IDLE:
    if (byte == 0x7E) self->state = LENGTH;
    break;
  case LENGTH:
    self->left = byte;
    self->sum = 0;
    self->state = byte == 0 ? SUM : DATA;
    break;
  case DATA:
    self->sum += byte;
    if (--self->left == 0) self->state = SUM;
    break;
  case SUM:
    self->state = IDLE;
    return (struct event){byte == self->sum ? PACKET : DAMAGED, self->sum, byte};
  }
  return (struct event){NOTHING, 0, 0};
}

int twin_main(void) {
  struct decoder decoder = {IDLE, 0, 0};
  uint32_t damaged = 0;
  for (int index = 0; index < 20; index++) {
    struct event event = take(&decoder, STREAM[index]);
    if (event.kind == PACKET) {
      put_text("packet with sum "), put_unsigned(event.found), put_text("\n");
    } else if (event.kind == DAMAGED) {
      damaged++;
      put_text("wanted "), put_unsigned(event.wanted), put_text(", found "), put_unsigned(event.found), put_text("\n");
    }
  }
  put_unsigned(damaged), put_text(" damaged\n");
  return 0;
}
