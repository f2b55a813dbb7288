//! Linked firmware: how large it is, whether it fits, and its bytes.

use std::fmt::Write;

use object::read::elf::{ElfFile32, ProgramHeader};
use object::{LittleEndian, Object, ObjectSection, ObjectSymbol, SymbolKind};
use vx_ir::diagnostic::counted;

use super::memory_map::MemoryMap;

/// How many functions and variables a report lists.
const LARGEST: usize = 10;

pub struct Image {
    pub elf: Vec<u8>,
    pub(super) map: MemoryMap,
}

pub(super) fn parse(bytes: &[u8]) -> ElfFile32<'_, LittleEndian> {
    ElfFile32::parse(bytes).expect("LLVM and lld write ELF files")
}

impl Image {
    fn section(&self, name: &str) -> u64 {
        parse(&self.elf).section_by_name(name).map_or(0, |it| it.size())
    }

    /// Each run of bytes that goes in the flash, with its distance from the start.
    fn segments(&self) -> Vec<(u64, &[u8])> {
        let loaded = |it: &object::elf::ProgramHeader32<LittleEndian>| {
            let bytes = it.data(LittleEndian, &*self.elf).ok().filter(|it| !it.is_empty())?;
            let distance = u64::from(it.p_paddr(LittleEndian)).checked_sub(self.map.flash.start)?;
            (it.p_type(LittleEndian) == object::elf::PT_LOAD).then_some((distance, bytes))
        };
        parse(&self.elf).elf_program_headers().iter().filter_map(loaded).collect()
    }

    /// What is written to the flash, from its origin on.
    pub fn raw(&self) -> Vec<u8> {
        let mut raw = vec![0; self.flash_bytes() as usize];
        for (distance, bytes) in self.segments() {
            raw[distance as usize..][..bytes.len()].copy_from_slice(bytes);
        }
        raw
    }

    fn flash_bytes(&self) -> u64 {
        self.segments()
            .iter()
            .map(|(distance, bytes)| distance + bytes.len() as u64)
            .max()
            .unwrap_or(0)
    }

    /// Those of the variables, with what their alignment wastes.
    fn variable_bytes(&self) -> u64 {
        let stack_top = parse(&self.elf).symbol_by_name("__stack_top").map_or(0, |it| it.address());
        let top = self.map.ram.end.saturating_sub(self.map.heap_in_ram).max(self.map.ram.start);
        top.saturating_sub(stack_top).max(self.section(".data") + self.section(".bss"))
    }

    /// Says by how much, if the image does not fit.
    pub(super) fn check(&self) -> Result<(), String> {
        let MemoryMap { ref flash, ref ram, heap_in_ram, least_stack, .. } = self.map;
        let variables = self.variable_bytes();
        let parts = format!(
            " ({variables} for variables, {heap_in_ram} for the heap and {least_stack} for the stack)"
        );
        let needs = [
            ("flash", self.flash_bytes(), flash.end - flash.start, String::new()),
            ("RAM", variables + heap_in_ram + least_stack.min(1 << 32), ram.end - ram.start, parts),
        ];
        let complaints: Vec<_> = (needs.into_iter().filter(|it| it.1 > it.2))
            .map(|(name, needed, room, parts)| {
                let excess = counted((needed - room) as usize, "byte");
                format!("the image does not fit in the {name}, by {excess}: it needs {needed}{parts}, and there are {room}")
            })
            .collect();
        if complaints.is_empty() {
            return Ok(());
        }
        Err(format!(
            "{}\nthe largest parts are:\n{}",
            complaints.join("\nand "),
            self.largest().trim_end()
        ))
    }

    /// What `--size` prints.
    pub fn report(&self) -> String {
        let MemoryMap { ref flash, ref ram, ref heap, heap_in_ram, .. } = self.map;
        let [vectors, code, data] = [".vectors", ".text", ".data"].map(|it| self.section(it));
        let (in_flash, variables) = (self.flash_bytes(), self.variable_bytes());
        let stack = ram.end - ram.start - variables - heap_in_ram;
        let mut text = String::new();
        let mut memory = |name: &str,
                          range: &std::ops::Range<u64>,
                          used: u64,
                          parts: &[(&str, u64)]| {
            let (origin, room) = (range.start, range.end - range.start);
            _ = writeln!(text, "{name:<16}{used:>10} of {room} bytes at {origin:#010x}");
            parts.iter().for_each(|(name, bytes)| _ = writeln!(text, "  {name:<14}{bytes:>10}"));
        };
        let constants = in_flash - vectors - code - data;
        let parts =
            [("vector table", vectors), ("code", code), ("constants", constants), ("data", data)];
        memory("flash", flash, in_flash, &parts);
        memory(
            "RAM",
            ram,
            variables + heap_in_ram,
            &[("variables", variables), ("heap", heap_in_ram)],
        );
        heap.iter().for_each(|it| memory("heap", it, it.end - it.start, &[]));
        format!("{text}{:<16}{stack:>10}\nlargest\n{}", "left for stack", self.largest())
    }

    fn largest(&self) -> String {
        let elf = parse(&self.elf);
        let items =
            elf.symbols().filter(|it| matches!(it.kind(), SymbolKind::Text | SymbolKind::Data));
        let mut items: Vec<_> = items
            .filter_map(|it| Some((it.size(), it.name().ok()?)))
            .filter(|it| it.0 > 0)
            .collect();
        items.sort_by_key(|&(size, name)| (std::cmp::Reverse(size), name));
        items.iter().take(LARGEST).map(|(size, name)| format!("{size:>26}  {name}\n")).collect()
    }
}
