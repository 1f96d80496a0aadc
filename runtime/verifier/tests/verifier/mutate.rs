//! Damages a class file in small ways, mostly where the rules are.

use std::mem::discriminant;
use std::ops::Range;

use fastrand::Rng;
use jaot_classfile::{Attributes, ClassFile, Code, Constant, Instruction, Reader};

pub struct Mutator<'m> {
    class: &'m ClassFile<'m>,
    random: &'m mut Rng,
    bytes: Vec<u8>,
}

/// The class with one or two changes, which leave its length the same.
pub fn mutate(original: &[u8], random: &mut Rng) -> Vec<u8> {
    let class = &ClassFile::parse(original).unwrap();
    let mut mutator = Mutator { class, random, bytes: original.to_vec() };
    while mutator.bytes == original || mutator.random.u8(..6) == 0 {
        mutator.change();
    }
    mutator.bytes
}

impl<'m> Mutator<'m> {
    fn range(&self, part: &[u8]) -> Range<usize> {
        let start = part.as_ptr().addr() - self.class.bytes.as_ptr().addr();
        start..start + part.len()
    }

    fn pick<T>(&mut self, items: impl Iterator<Item = T>) -> Option<T> {
        self.random.choice(items.collect::<Vec<_>>())
    }

    fn change(&mut self) -> Option<()> {
        let (class, pool) = (self.class, self.class.pool());
        let code = self.pick(class.methods.iter().filter_map(|method| method.attributes.code(pool).unwrap()));
        match self.random.u8(..20) {
            0 => self.change_byte(0..self.bytes.len()),
            1 => self.change_constant(),
            2 | 3 => self.change_member(),
            4 => self.change_attribute(class.attributes),
            5 => self.change_attribute(code?.attributes),
            6 => {
                let Range { start, end } = self.range(code?.bytecode);
                let range = if self.random.bool() {
                    start - 8..start - 4
                } else {
                    end + 2..end + 2 + 8 * code?.handlers().len()
                };
                self.change_byte(range)
            }
            7..10 => self.change_byte(self.range(code?.attributes.find(pool, "StackMapTable")?)),
            10 | 11 => self.change_byte(self.range(code?.bytecode)),
            12 => self.change_text(),
            _ => self.change_instruction(code?),
        }
    }

    fn change_byte(&mut self, range: Range<usize>) -> Option<()> {
        let byte = &mut self.bytes[self.random.choice(range)?];
        *byte = match self.random.u8(..5) {
            0 => self.random.u8(..),
            1 => self.random.u8(..9),
            2 => byte.wrapping_add(1),
            3 => byte.wrapping_sub(1),
            _ => *byte ^ 1 << self.random.u8(..8),
        };
        Some(())
    }

    /// Makes a pool index refer to another constant of the same kind.
    fn change_index(&mut self, position: usize) -> Option<()> {
        let (pool, old) = (self.class.pool(), Reader::new(&self.bytes[position..]).u16().ok()?);
        let new =
            self.pick((1..pool.count()).filter(|&it| discriminant(&pool.get(it)) == discriminant(&pool.get(old))))?;
        self.bytes[position..][..2].copy_from_slice(&new.to_be_bytes());
        Some(())
    }

    fn change_constant(&mut self) -> Option<()> {
        let start = *self.pick(self.class.constant_offsets.iter().filter(|&&offset| offset != 0))? as usize;
        match self.random.u8(..4) {
            0 => self.change_byte(start..start + 3),
            choice => self.change_index(start + 1 + 2 * usize::from(choice / 3)),
        }
    }

    fn change_text(&mut self) -> Option<()> {
        let pool = self.class.pool();
        let Constant::Utf8(text) = pool.get(self.random.u16(..pool.count())) else { return None };
        let range = self.range(text);
        self.bytes[self.random.choice(range)?] = *self.random.choice(b"./;[<>()LVIJ-1x\0\xc0\x80")?;
        Some(())
    }

    /// Changes the flags, name, descriptor or attributes of the class or of a member.
    fn change_member(&mut self) -> Option<()> {
        let class = self.class;
        let last = *class.constant_offsets.last()? as usize;
        let mut start = last + 3 + class.pool().utf8(class.pool().count() - 1).ok()?.len();
        let mut headers = vec![(start, class.attributes)];
        start += 8 + 2 * class.interfaces.len();
        for members in [&class.fields, &class.methods] {
            start += 2;
            for member in members {
                headers.push((start, member.attributes));
                start += 8 + member.attributes.iter().map(|attribute| 6 + attribute.data.len()).sum::<usize>();
            }
        }
        let (start, attributes) = self.random.choice(headers)?;
        match self.random.usize(..6) {
            0 => self.change_attribute(attributes),
            field @ (2 | 4) => self.change_index(start + field),
            _ => {
                self.bytes[start + self.random.usize(..2)] ^= 1 << self.random.u8(..8);
                Some(())
            }
        }
    }

    fn change_attribute(&mut self, attributes: Attributes<'_>) -> Option<()> {
        let attribute = self.pick(attributes.iter())?;
        let range = self.range(attribute.data);
        match self.random.u8(..4) {
            0 => self.change_index(range.start - 6),
            1 => {
                let word = self.random.choice(0..range.len() / 2)?;
                self.change_index(range.start + 2 * word)
            }
            _ => self.change_byte(range),
        }
    }

    /// Changes an instruction so that the code still decodes.
    fn change_instruction(&mut self, code: Code<'_>) -> Option<()> {
        let offsets: Vec<_> = code.instructions().map(|it| it.unwrap().0).collect();
        let (offset, other) = (*self.random.choice(&offsets)?, *self.random.choice(&offsets)?);
        let (instruction, next) = Instruction::decode(code.bytecode, offset).unwrap();
        let whole = self.range(code.bytecode);
        let (start, length) = (whole.start + offset as usize, (next - offset) as usize);
        let mut is_branch = false;
        instruction.for_each_target(|_| is_branch = length == 3);
        match self.random.u8(..8) {
            0..4 if is_branch => {
                self.bytes[start + 1..][..2].copy_from_slice(&(other.wrapping_sub(offset) as u16).to_be_bytes())
            }
            0..4 if length >= 3 => self.change_index(start + 1)?,
            4 => self.bytes[start..][..length].fill(0),
            0..2 | 5 => {
                let end = Instruction::decode(code.bytecode, other).unwrap().1;
                let copy = Some(&code.bytecode[other as usize..end as usize]).filter(|copy| copy.len() == length)?;
                self.bytes[start..][..length].copy_from_slice(copy);
            }
            _ => loop {
                self.bytes[start] = self.random.u8(..=201);
                if Instruction::decode(&self.bytes[whole.clone()], offset).is_ok_and(|(_, end)| end == next) {
                    break;
                }
            },
        }
        Some(())
    }
}
