//! x86-64 instructions.

use anyhow::{Context, Result, ensure};
use iced_x86::{Code, Decoder, DecoderOptions, Encoder, Instruction, InstructionInfoFactory, Register};

use super::NearCall;

const CALL: u8 = 0xe8;
const JUMP: u8 = 0xe9;
const PAD: u8 = 0x90;
const PUSH: u8 = 0x50;
const POP: u8 = 0x58;
pub const LOAD: u8 = 0x8b;
/// `lea` leaves the flags alone. A function may keep data in the 128 bytes below its stack.
const BELOW_RED_ZONE: &[u8] = &[0x48, 0x8d, 0x64, 0x24, 0x80];
const ABOVE_RED_ZONE: &[u8] = &[0x48, 0x8d, 0xa4, 0x24, 0x80, 0, 0, 0];
/// None needs a prefix, which an instruction with `ah` could not have.
const SPARE: [Register; 5] = [Register::RSI, Register::RDI, Register::RBX, Register::RDX, Register::RCX];

/// Whether the distance that follows this code belongs to a call or a jump.
pub fn ends_in_branch(code: &[u8]) -> bool {
    matches!(code, [.., 0xe8 | 0xe9] | [.., 0x0f, 0x80..=0x8f])
}

/// The instructions of a section. Compilers put no data among them.
pub struct Instructions(Vec<Instruction>);

/// Code that does what one instruction did, to an object whose address lies in a slot.
pub struct Detour {
    /// What takes the instruction's place.
    pub entrance: Vec<u8>,
    pub code: Vec<u8>,
    /// Where in `code` the distance to the slot belongs.
    pub slot: usize,
}

impl Instructions {
    pub fn of(code: &[u8]) -> Self {
        Self(decode(code, 0).collect())
    }

    /// The one that a relocation at `offset` completes.
    pub fn around(&self, offset: usize) -> Result<&Instruction> {
        let found = self.0.get(self.0.partition_point(|it| it.next_ip() <= offset as u64));
        found.filter(|it| !it.is_invalid()).context("the code that uses it cannot be read")
    }
}

fn decode(code: &[u8], start: usize) -> impl Iterator<Item = Instruction> {
    Decoder::with_ip(64, code, start as u64, DecoderOptions::NONE).into_iter()
}

pub fn near_calls(function: &[u8], start: usize) -> Vec<NearCall> {
    let calls = decode(function, start).filter(Instruction::is_call_near);
    calls.map(|it| NearCall { offset: it.ip() as usize, target: it.near_branch_target() as usize }).collect()
}

pub fn jump(from: usize, to: usize) -> [u8; 5] {
    let [a, b, c, d] = (to.wrapping_sub(from + 5) as u32).to_le_bytes();
    [JUMP, a, b, c, d]
}

pub fn takes_address(instruction: &Instruction) -> bool {
    instruction.code() == Code::Lea_r64_m
}

/// For an instruction that uses the bytes at `offset` in the object. The detour will lie at `start`.
pub fn detour(instruction: &Instruction, offset: i64, start: usize) -> Result<Detour> {
    let (from, to) = (instruction.ip() as usize, instruction.next_ip() as usize);
    let mut info = InstructionInfoFactory::new();
    let used = Vec::from_iter(
        info.info(instruction).used_registers().iter().map(|it| it.register().full_register()),
    );
    let (mut entrance, mut changed) = (Vec::from(jump(from, start)), *instruction);
    let (before, base, after) = match instruction.code() {
        // The call stays where it was, since only there can an exception find its way. No argument is in r11.
        Code::Call_rm64 => {
            entrance = vec![PAD; instruction.len() - 5];
            entrance.push(CALL);
            entrance.extend(&jump(to - 5, start)[1..]);
            changed.set_code(Code::Jmp_rm64);
            (Vec::new(), Register::R11, Vec::new())
        }
        // push rax, twice; then mov [rsp + 8], rax and pop rax
        Code::Push_rm64 => {
            changed =
                Instruction::with2(Code::Mov_r64_rm64, Register::RAX, iced_x86::MemoryOperand::default())?;
            (vec![PUSH, PUSH], Register::RAX, vec![0x48, 0x89, 0x44, 0x24, 8, POP])
        }
        _ => {
            let is_plain = !used.contains(&Register::RSP) && instruction.code() != Code::Jmp_rm64;
            let spare = SPARE.into_iter().find(|it| is_plain && !used.contains(it));
            let spare = spare.context("an instruction that uses it cannot be changed")?;
            let number = spare.number() as u8;
            ([BELOW_RED_ZONE, &[PUSH + number]].concat(), spare, [&[POP + number], ABOVE_RED_ZONE].concat())
        }
    };
    ensure!(instruction.is_ip_rel_memory_operand(), "an instruction that uses it cannot be changed");
    changed.set_memory_base(base);
    changed.set_memory_displacement64(offset.cast_unsigned());
    changed.set_memory_displ_size(8);
    let mut encoder = Encoder::new(64);
    encoder.encode(&changed, 0)?;

    let number = base.number() as u8;
    let mut code = [&before[..], &[0x48 | number >> 3 << 2, LOAD, (number & 7) << 3 | 5]].concat();
    let slot = code.len();
    code.extend([&[0; 4], &encoder.take_buffer()[..], &after].concat());
    code.extend(jump(start + code.len(), to));
    entrance.resize(instruction.len(), PAD);
    Ok(Detour { entrance, code, slot })
}
