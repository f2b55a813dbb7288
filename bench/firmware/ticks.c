#include <stdint.h>

#define REGISTER(address) (*(volatile uint32_t *)(address))

static volatile uint32_t ticks;

void twin_tick(void) { ticks++; }

static void send(uint8_t byte) {
  while (REGISTER(0x40004004) & 1) {}
  REGISTER(0x40004000) = byte;
}

int twin_main(void) {
  REGISTER(0x40004010) = 217;
  REGISTER(0x40004008) = 1;
  REGISTER(0xE000E014) = 24999;
  REGISTER(0xE000E010) = 7;
  for (uint32_t step = 1; step < 6; step++) {
    while (ticks < step * 10) __asm__ volatile("wfi");
    send('0' + step);
    send('\n');
  }
  return 0;
}
