//! What a program is built for.

#[derive(
    Clone,
    Copy,
    Default,
    PartialEq,
    Eq,
    Debug,
    strum::Display,
    strum::EnumString,
    strum::VariantNames,
)]
pub enum Target {
    /// A Linux process on this machine.
    #[default]
    #[strum(serialize = "host")]
    Host,
    /// Firmware for an Arm Cortex-M7, with no operating system and no C library.
    #[strum(serialize = "cortex-m7")]
    CortexM7,
}

impl Target {
    pub const NAMES: &[&str] = <Target as strum::VariantNames>::VARIANTS;

    /// A `usize` has 64 bits whatever this is, so that arithmetic gives one answer everywhere.
    pub fn pointer_bytes(self) -> u64 {
        match self {
            Target::Host => 8,
            Target::CortexM7 => 4,
        }
    }

    pub fn is_firmware(self) -> bool {
        self != Target::Host
    }
}

/// Some of a microcontroller's memory, as `64KiB@0x20000000` gives it.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Region {
    pub size: u64,
    pub origin: Option<u64>,
}

/// What the command line and the machine files say of a microcontroller's memory.
#[derive(Clone, Copy, Default, Debug)]
pub struct Regions {
    pub flash: Option<Region>,
    pub ram: Option<Region>,
    pub heap: Option<Region>,
    /// The least that must be left for the stack.
    pub stack: Option<u64>,
}

impl Regions {
    /// Each, with the name of the `Memory` that declares it.
    pub fn named(&mut self) -> [(&'static str, &mut Option<Region>); 3] {
        [("FLASH", &mut self.flash), ("RAM", &mut self.ram), ("HEAP", &mut self.heap)]
    }
}

/// A whole number of 32 bits, in decimal or after `0x`.
pub fn address(text: &str) -> Option<u64> {
    let digits = text.replace('_', "");
    let (digits, base) = digits.strip_prefix("0x").map_or((&*digits, 10), |it| (it, 16));
    u32::from_str_radix(digits, base).ok().map(u64::from)
}

/// A number of bytes, with a unit as in a machine file. `K` and `M` are `KiB` and `MiB`.
pub fn size(text: &str) -> Result<u64, &'static str> {
    let with_unit = || {
        let (number, unit) = text.split_at(text.find(char::is_alphabetic)?);
        let unit = if matches!(unit, "K" | "M") { format!("{unit}iB") } else { unit.into() };
        address(number.trim())?.checked_mul(crate::surface::bytes_in(&unit)?)
    };
    address(text).or_else(with_unit).ok_or("a size looks like 4096, 0x1000, 64K or 2MiB")
}

impl std::str::FromStr for Region {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Region, &'static str> {
        let (bytes, origin) = text.split_once('@').map_or((text, None), |(a, b)| (a, Some(b)));
        let origin = origin.map(|it| address(it).ok_or("an origin looks like 0x20000000"));
        Ok(Region { size: size(bytes)?, origin: origin.transpose()? })
    }
}

impl std::fmt::Display for Region {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "{}", self.size)?;
        self.origin.map_or(Ok(()), |origin| write!(f, "@{origin:#x}"))
    }
}

/// The handlers of the processor's own exceptions, as CMSIS names them, with their numbers.
pub const HANDLERS: [(&str, usize); 9] = [
    ("NMI_Handler", 2),
    ("HardFault_Handler", 3),
    ("MemManage_Handler", 4),
    ("BusFault_Handler", 5),
    ("UsageFault_Handler", 6),
    ("SVC_Handler", 11),
    ("DebugMon_Handler", 12),
    ("PendSV_Handler", 14),
    ("SysTick_Handler", 15),
];

/// The number of the exception that a device's interrupt 0 is.
pub const FIRST_IRQ: usize = 16;
pub const IRQS: usize = 240;

/// The entry of the vector table that a function of this name goes in.
pub fn vector_of(name: &str) -> Option<usize> {
    let irq = || (0..IRQS).find(|number| format!("IRQ{number}_Handler") == name);
    let own = HANDLERS.iter().find(|it| it.0 == name).map(|it| it.1);
    own.or_else(|| Some(FIRST_IRQ + name.starts_with("IRQ").then(irq)??))
}
