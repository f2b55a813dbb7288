//! The linker script, which has the vector table. `stdlib/rt/cortex_m/start.vx` is the other side.
//!
//! ```text
//! flash: | vectors | code | constants | the first values of data |
//! RAM:   | <- stack | data | data that starts as zero | heap |
//! ```
//!
//! The stack is at the bottom, so it can run over no data, and the MPU guards what lies below it.

use std::collections::BTreeSet;

use vx_ir::target::{FIRST_IRQ, vector_of};

use super::memory_map::{MemoryMap, SRAM};

/// The functions of the runtime that every image has.
pub const START: [&str; 3] = ["Reset_Handler", "__unhandled", "__report_unhandled"];

/// What the script defines for them.
pub const SYMBOLS: [&str; 2] = ["__layout", "__stack_top"];

/// If one of a device's interrupts has a handler, the table has room for all those of QEMU's board.
const BOARD_IRQS: usize = 32;

/// One instruction pushes at most this much.
const LONGEST_PUSH: u64 = 64;

/// Every MPU has at least so many.
const MPU_REGIONS: usize = 8;

/// `defined` has the symbols of the program, and so its handlers.
pub fn script(map: &MemoryMap, defined: &BTreeSet<String>) -> String {
    let (flash, bottom, vectors) = (map.flash.start, map.ram.start, words(vectors(defined)));
    // What does not fit is refused later, and must only not wrap round.
    let top = map.ram.end.saturating_sub(map.heap_in_ram).max(bottom);
    let heap = map.heap.clone().unwrap_or(top..map.ram.end);
    let (heap_start, heap_end, guards) = (heap.start, heap.end, words(guards(map)));
    format!(
        "ENTRY(Reset_Handler)
        SECTIONS {{
          .vectors {flash} : {{ {vectors} }}
          .text : {{ *(.text .text.*) }}
          .rodata : ALIGN(4) {{
            __layout = .;
            LONG(LOADADDR(.data)) LONG(ADDR(.data)) LONG(ADDR(.data) + SIZEOF(.data)) LONG({top})
            LONG(__stack_top - {bottom} - {LONGEST_PUSH})
            {guards}
            *(SORT_BY_ALIGNMENT(.rodata*))
          }}
          __flash_end = ALIGN(4);
          __bss_start = ({top} - MIN(SIZEOF(.bss), {top})) & ~(MAX(ALIGNOF(.bss), 8) - 1);
          __stack_top = (__bss_start - MIN(SIZEOF(.data), __bss_start)) & ~(MAX(ALIGNOF(.data), 8) - 1);
          .data __stack_top : AT(__flash_end) {{ *(.data .data.*) . = ALIGN(4); }}
          .bss __bss_start (NOLOAD) : AT(__bss_start) {{ *(SORT_BY_ALIGNMENT(.bss*)) *(COMMON) }}
          __heap_start = {heap_start};
          __heap_end = {heap_end};
          /DISCARD/ : {{ *(.ARM.exidx* .ARM.extab* .comment) }}
        }}"
    )
}

fn words(values: impl IntoIterator<Item = impl std::fmt::Display>) -> String {
    values.into_iter().map(|it| format!("LONG({it}) ")).collect()
}

fn vectors(defined: &BTreeSet<String>) -> Vec<&str> {
    let handlers: Vec<_> =
        defined.iter().filter_map(|name| Some((vector_of(name)?, name))).collect();
    let length = match handlers.iter().map(|it| it.0).max() {
        Some(last @ FIRST_IRQ..) => (last + 1).max(FIRST_IRQ + BOARD_IRQS),
        _ => FIRST_IRQ,
    };
    let mut table = vec!["__unhandled"; length];
    table[..2].copy_from_slice(&["__stack_top", "Reset_Handler"]);
    handlers.into_iter().for_each(|(number, name)| table[number] = name);
    table
}

/// The values of `MPU_RBAR` and `MPU_RASR` for each read-only region.
///
/// A frame is not probed, so a large one can step over a small guard. These cover as much below the
/// stack as there is RAM, and all addresses of code. The size of a region is a power of two that
/// divides its address.
fn guards(map: &MemoryMap) -> Vec<u64> {
    /// Read-only, normal memory that is written through the cache, and switched on.
    const ATTRIBUTES: u64 = 0b110 << 24 | 1 << 17 | 1;
    /// Says that the low bits of the address are the region's number.
    const NUMBERED: u64 = 1 << 4;

    let (bottom, size) = (map.ram.start, map.ram.end - map.ram.start);
    // A heap of its own must stay writable.
    let floor = map.heap.iter().map(|it| it.end).find(|&end| end <= bottom).unwrap_or(0);
    let code = (bottom >= SRAM && map.heap.iter().all(|it| it.start >= SRAM)).then_some((0, SRAM));
    let floor = floor.max(code.map_or(0, |it| it.1));
    let (mut regions, mut top) = (Vec::from_iter(code), bottom);
    while bottom - top < size && top >= floor + 32 && regions.len() < MPU_REGIONS {
        let bytes = (1 << top.trailing_zeros())
            .min(size.next_power_of_two().max(32))
            .min(1 << (top - floor).ilog2());
        top -= bytes;
        regions.push((top, bytes));
    }
    let registers = |(number, (base, bytes)): (usize, (u64, u64))| {
        [base | NUMBERED | number as u64, ATTRIBUTES | u64::from(bytes.ilog2() - 1) << 1]
    };
    // The start-up code takes at least one, which here is switched off.
    let none = regions.is_empty().then_some([NUMBERED, 0]);
    regions.into_iter().enumerate().rev().map(registers).chain(none).flatten().collect()
}
