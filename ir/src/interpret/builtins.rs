//! The functions that the interpreter runs itself: the runtime's hooks, and a few of C's.

use super::code::Halt;
use super::machine::Machine;
use super::memory::{Kind, Pointer};
use super::world::{self, Effect, Process, Reply, STDERR, STDOUT, WorldFunction};
use crate::Lang;
use crate::decls::{Decls, Def, FnId, FnKind};

/// Output with no line break in it is written out once there is this much.
const MAX_PENDING_OUTPUT: usize = 8192;

/// No system has this many bytes to give, so C's `malloc` fails too.
const ADDRESS_SPACE: u64 = 1 << 47;

const ENOMEM: u64 = 12;
const EBADF: i32 = 9;
const EINVAL: u64 = 22;
const MADV_HUGEPAGE: u64 = 14;

#[derive(Clone, Copy)]
pub enum Builtin {
    WriteBytes,
    FlushOutput,
    /// The interpreter runs the CPU version of every region.
    GpuIsPresent,
    /// Firmware's hooks that no C function matches. No interrupt ever comes here.
    HeapResize,
    MaskInterrupts,
    /// These two are the library's, and a fragment has none.
    Fail,
    TextEqual,
    C(CFunction),
    World(WorldFunction),
}

#[derive(Clone, Copy, strum::EnumString)]
#[strum(serialize_all = "snake_case")]
pub enum CFunction {
    Malloc,
    Calloc,
    Realloc,
    AlignedAlloc,
    PosixMemalign,
    Free,
    Madvise,
    Memcpy,
    Memmove,
    Memset,
    Memcmp,
    Strlen,
    Fflush,
    /// Only as the runtime calls it: for `environ`, to pass on to `posix_spawnp`.
    Dlsym,
    Abort,
    Exit,
    #[strum(serialize = "__errno_location")]
    ErrnoLocation,
}

impl Builtin {
    /// The functions of the runtime that are replaced. Their own code is all about signals and
    /// terminals. The provider of any other hook is interpreted like the rest of the library.
    pub fn of_runtime(decls: &Decls) -> impl Iterator<Item = (FnId, Builtin)> {
        decls.functions.iter().filter_map(|(id, decl)| match (decl.kind, decl.name.as_str()) {
            (FnKind::Hook(provider), "write_bytes") => Some((provider, Builtin::WriteBytes)),
            (FnKind::Hook(provider), "stop") => Some((provider, Builtin::C(CFunction::Abort))),
            (FnKind::Hook(provider), name) if decls.target.is_firmware() => {
                Some((provider, Builtin::of_firmware(name)?))
            }
            (_, name) => {
                let lang = name.parse().ok().filter(|&it| decls.is_lang(Def::Function(id), it))?;
                let builtin = match lang {
                    Lang::before_main | Lang::after_main | Lang::flush_output => {
                        Builtin::FlushOutput
                    }
                    Lang::gpu_is_present => Builtin::GpuIsPresent,
                    Lang::fail if decls.is_in_prelude(id) => Builtin::Fail,
                    Lang::text_equal if decls.is_in_prelude(id) => Builtin::TextEqual,
                    _ => return None,
                };
                Some((id, builtin))
            }
        })
    }

    /// The hooks whose code in firmware needs real addresses, or the processor.
    fn of_firmware(hook: &str) -> Option<Builtin> {
        Some(match hook {
            "heap_allocate" => Builtin::C(CFunction::Malloc),
            "heap_resize" => Builtin::HeapResize,
            "heap_free" => Builtin::C(CFunction::Free),
            "mask_interrupts" => Builtin::MaskInterrupts,
            _ => return None,
        })
    }

    /// The C function of this name, if it can take so many arguments.
    pub fn of_c(name: &str, arguments: usize, is_for_library: bool) -> Option<Builtin> {
        use CFunction::*;
        if matches!(name, "dlsym" | "posix_spawnp") && !is_for_library {
            return None;
        }
        if let Ok(function) = name.parse::<WorldFunction>() {
            return function.arity().contains(&arguments).then_some(Builtin::World(function));
        }
        let function = name.parse().ok()?;
        let arity = match function {
            Abort | ErrnoLocation => 0,
            Malloc | Free | Strlen | Fflush | Exit => 1,
            Calloc | Realloc | AlignedAlloc | Dlsym => 2,
            PosixMemalign | Madvise | Memcpy | Memmove | Memset | Memcmp => 3,
        };
        (arguments == arity).then_some(Builtin::C(function))
    }
}

impl Machine<'_> {
    pub fn call_builtin(&mut self, function: Builtin, args: &[u64]) -> Result<u64, Halt> {
        let args @ [a, b, c, ..]: world::Arguments =
            std::array::from_fn(|index| args.get(index).copied().unwrap_or(0));
        match function {
            Builtin::WriteBytes => self.write_bytes(a as i32, b, c).map(|()| 0),
            Builtin::FlushOutput => self.flush_output().map(|()| 0),
            Builtin::GpuIsPresent => Ok(0),
            Builtin::HeapResize => self.reallocate(Pointer(a), c),
            Builtin::MaskInterrupts => Ok(1),
            Builtin::Fail => {
                let [message, file] = [self.load_text(a)?, self.load_text(b)?];
                let line = format!(":{}\n", c as i32).into_bytes();
                let report = [message, b"\n  at ".into(), file, line].concat();
                world::write_all(self.world, STDERR, &report).ok_or(Halt::Refused)?;
                Err(Halt::Abort)
            }
            Builtin::TextEqual => Ok((self.load_text(a)? == self.load_text(b)?).into()),
            Builtin::C(function) => self.call_c(function, [a, b, c]),
            Builtin::World(function) => function.call(args, self).map(|result| result as u64),
        }
    }

    fn write_bytes(&mut self, stream: i32, address: u64, count: u64) -> Result<(), Halt> {
        let bytes = self.load(address, count)?;
        if stream != STDOUT {
            self.flush_output()?;
            return world::write_all(self.world, stream, &bytes).map(drop).ok_or(Halt::Refused);
        }
        self.pending_output.extend(&bytes);
        if bytes.contains(&b'\n') || self.pending_output.len() >= MAX_PENDING_OUTPUT {
            self.flush_output()?;
        }
        Ok(())
    }

    pub fn flush_output(&mut self) -> Result<(), Halt> {
        let pending = std::mem::take(&mut self.pending_output);
        match world::write_all(self.world, STDOUT, &pending).ok_or(Halt::Refused)? {
            0 | EBADF => Ok(()),
            errno => {
                let report = format!("cannot write to standard output (os error {errno})\n");
                world::write_all(self.world, STDERR, report.as_bytes()).ok_or(Halt::Refused)?;
                Err(Halt::Abort)
            }
        }
    }

    fn call_c(&mut self, function: CFunction, [a, b, c]: [u64; 3]) -> Result<u64, Halt> {
        use CFunction::*;
        Ok(match function {
            Malloc => self.malloc(a)?,
            // Every allocation starts at offset 0, which is a multiple of any alignment.
            AlignedAlloc => self.malloc(b)?,
            PosixMemalign if !b.is_power_of_two() || b < 8 => EINVAL,
            PosixMemalign => match self.malloc(c)? {
                0 => ENOMEM,
                block => self.store(a, &block.to_le_bytes()).map(|()| 0)?,
            },
            Calloc => match self.malloc(a.saturating_mul(b))? {
                0 => 0,
                block => self.call_c(Memset, [block, 0, a * b])?,
            },
            Realloc if a == 0 => self.malloc(b)?,
            Realloc if b == 0 => self.call_c(Free, [a, 0, 0])?,
            Realloc => self.reallocate(Pointer(a), b)?,
            Madvise if c == MADV_HUGEPAGE => 0,
            Madvise => return Err(Halt::Unsupported("this advice to `madvise`".into())),
            Free if a == 0 => 0,
            Free => self.memory.free(Pointer(a), self.user_span()).map(|_| 0)?,

            Memcpy | Memmove | Memset if c == 0 => a,
            Memcpy | Memmove => {
                let (source, from) = self.memory.for_reading(Pointer(b), c as usize)?;
                let copy = source.part(from..from + c as usize);
                let (target, to) = self.memory.for_writing(Pointer(a), copy.len())?;
                if matches!(function, Memcpy) && (1..c).contains(&a.abs_diff(b)) {
                    return Err(Halt::Undefined("a `memcpy` between ranges that overlap".into()));
                }
                target.copy_from(to, &copy, 0, copy.len());
                self.charge_for(copy.len());
                a
            }
            Memset => {
                let (target, to) = self.memory.for_writing(Pointer(a), c as usize)?;
                target.fill(to..to + c as usize, b as u8);
                self.charge_for(c as usize);
                a
            }
            Memcmp => {
                let mut pairs = self.load(a, c)?.into_iter().zip(self.load(b, c)?);
                let first = pairs.find(|(x, y)| x != y);
                first.map_or(0, |(x, y)| u64::from(x).wrapping_sub(y.into()))
            }
            Strlen => self.load_text(a)?.len() as u64,
            // `puts` and `putchar` have no buffer here.
            Fflush => 0,
            Dlsym if self.load_text(b)? == b"environ" => {
                self.memory.constant(&Pointer::NULL.0.to_le_bytes())?.0
            }
            Dlsym => return Err(Halt::Unsupported("a call of `dlsym`".into())),

            Abort => return Err(Halt::Abort),
            Exit => return Err(Halt::Exit(a as u8)),
            ErrnoLocation => self.errno()?.0,
        })
    }

    fn malloc(&mut self, size: u64) -> Result<u64, Halt> {
        if size >= ADDRESS_SPACE {
            return Ok(Pointer::NULL.0);
        }
        let block = self.memory.allocate(Kind::Heap, size, Some(self.user_span()))?;
        self.charge_for(size as usize);
        Ok(block.0)
    }

    /// The block always moves, so a pointer kept from before is always found out.
    fn reallocate(&mut self, old: Pointer, size: u64) -> Result<u64, Halt> {
        let new = self.malloc(size)?;
        if new != Pointer::NULL.0 {
            let contents = self.memory.free(old, self.user_span())?;
            let kept = contents.len().min(size as usize);
            let (target, to) = self.memory.for_writing(Pointer(new), kept)?;
            target.copy_from(to, &contents, 0, kept);
        }
        Ok(new)
    }

    fn errno(&mut self) -> Result<Pointer, Halt> {
        let errno = self.errno.map_or_else(|| self.memory.zeros(Kind::Global, 4, None), Ok)?;
        Ok(*self.errno.insert(errno))
    }
}

impl Process for Machine<'_> {
    type Error = Halt;

    fn load(&mut self, address: u64, count: u64) -> Result<Vec<u8>, Halt> {
        if count == 0 {
            return Ok(Vec::new());
        }
        let bytes = self.memory.read(Pointer(address), count as usize)?.to_vec();
        self.charge_for(bytes.len());
        Ok(bytes)
    }

    fn load_text(&mut self, address: u64) -> Result<Vec<u8>, Halt> {
        let length = self.memory.read_text(Pointer(address))?.len();
        self.load(address, length as u64)
    }

    fn store(&mut self, address: u64, bytes: &[u8]) -> Result<(), Halt> {
        if !bytes.is_empty() {
            let (target, to) = self.memory.for_writing(Pointer(address), bytes.len())?;
            target.set(to, bytes);
            self.charge_for(bytes.len());
        }
        Ok(())
    }

    fn keep_text(&mut self, text: &[u8]) -> Result<u64, Halt> {
        Ok(self.memory.text(text)?.0)
    }

    fn perform(&mut self, effect: Effect) -> Result<Reply, Halt> {
        // A prompt must be seen before its answer is read.
        self.flush_output()?;
        let reply = self.world.perform(&effect).ok_or(Halt::Refused)?;
        if reply.result < 0 {
            let errno = self.errno()?;
            self.store(errno.0, &reply.errno.to_le_bytes())?;
        }
        Ok(reply)
    }
}
