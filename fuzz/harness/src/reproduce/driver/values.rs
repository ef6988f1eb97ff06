//! The C statements that compare a scalar or an object with what the reference expects.

use phizz_ir::outcome::{Address, Alternatives, Contents, Scalar};
use phizz_ir::{ByteOrder, Parameter, Type, mask};

use super::{Writer, indented};
use crate::oracle;

const DIGITS_PER_LINE: usize = 96;

/// C expressions for the 64-bit words of a scalar, the lowest first.
pub struct Location(Vec<String>);

impl Location {
    pub fn word(expression: &str) -> Location {
        Location(vec![expression.into()])
    }

    pub fn in_memory(start: &str, offset: u64, size: u64, order: ByteOrder) -> Location {
        let word = |low: u64| {
            let length = (size - low).min(8);
            let at = if order == ByteOrder::Big { size - low - length } else { low };
            format!("load({start} + {}, {length})", offset + at)
        };
        Location((0..size).step_by(8).map(word).collect())
    }

    pub fn lowest(&self) -> &str {
        &self.0[0]
    }

    /// Each word that has some bits of `mask`, with those and with its part of `bits`.
    fn parts(&self, bits: u128, mask: u128) -> impl Iterator<Item = (&String, u64, u64)> {
        let parts = self.0.iter().zip([0, 64]);
        let parts =
            parts.map(move |(word, low)| (word, (bits >> low) as u64, (mask >> low) as u64));
        parts.filter(|part| part.2 != 0)
    }

    /// A condition that it has these bits.
    fn has(&self, bits: u128, mask: u128) -> String {
        let test = |(word, bits, mask)| format!("({word} & {mask:#x}) == {:#x}", bits & mask);
        format!("({})", Vec::from_iter(self.parts(bits, mask).map(test)).join(" && "))
    }

    fn is_among(&self, allowed: Alternatives) -> String {
        let values =
            allowed.values.iter().flatten().map(|&bits| self.has(bits, mask(allowed.width)));
        let nan = allowed.nan.map(|format| {
            let (infinity, magnitude) = (format.infinity(), mask(allowed.width - 1));
            format!("({} && !{})", self.has(infinity, infinity), self.has(infinity, magnitude))
        });
        Vec::from_iter(values.chain(nan)).join(" || ")
    }

    /// A condition that it is as expected, unless that is an address.
    pub fn fits(&self, (scalar, allowed): (Scalar, Option<Alternatives>)) -> Option<String> {
        match (scalar, allowed) {
            (_, Some(allowed)) => Some(format!("({})", self.is_among(allowed))),
            (Scalar::Bits { bits, defined: defined @ 1.. }, _) => Some(self.has(bits, defined)),
            _ => None,
        }
    }

    fn expect_among(&self, what: &str, allowed: Alternatives) -> String {
        let words = Vec::from_iter(self.0.iter().rev().map(|word| format!("0ull + {word}")));
        let format = "0x%llx".to_owned() + &"%016llx".repeat(words.len() - 1);
        let (condition, words) = (self.is_among(allowed), words.join(", "));
        format!(
            "if (!({condition}))\n    FAIL(\"{what}: expected {allowed}, got {format}\", {words});"
        )
    }
}

pub fn hex_string(bytes: &[u8]) -> String {
    let lines = bytes.chunks(DIGITS_PER_LINE / 2).map(hex::encode);
    format!("\"{}\"", Vec::from_iter(lines).join("\"\n    \""))
}

impl Writer<'_> {
    /// With an `extension`, it must fill that many bits as the parameter says.
    pub(super) fn expect_scalar(
        &mut self,
        what: &str,
        place: &Location,
        ty: Type,
        (scalar, allowed): (Scalar, Option<Alternatives>),
        extension: Option<(Parameter, u32)>,
    ) -> Option<Vec<String>> {
        let mut lines = Vec::from_iter(allowed.map(|allowed| place.expect_among(what, allowed)));
        let own = mask(self.module.types.bits(ty));
        let (bits, defined) = match (scalar, extension) {
            (Scalar::Address(address), _) => return self.expect_address(what, place, address),
            (Scalar::Poison, _) => (0, 0),
            (Scalar::Bits { bits, defined }, Some((parameter, width))) if defined == own => {
                (oracle::extend(bits as u64, &parameter).into(), own | mask(width))
            }
            (Scalar::Bits { bits, defined }, _) => (bits, defined),
        };
        let expect =
            |(word, bits, mask)| format!("expect(\"{what}\", {word}, {bits:#x}, {mask:#x});");
        lines.extend(place.parts(bits, defined).map(expect));
        Some(lines)
    }

    fn expect_address(
        &mut self,
        what: &str,
        place: &Location,
        address: Address,
    ) -> Option<Vec<String>> {
        let (start, actual) = (self.start_of(address.object)?, place.lowest());
        let learn = (!self.has_symbol(address.object)).then(|| {
            format!(
                "if (!{start}) {start} = (byte *)(uintptr_t)({actual} - {:#x});",
                address.offset
            )
        });
        let expect =
            format!("expect(\"{what}\", {actual}, {}, UINTPTR_MAX);", self.address(address)?);
        Some(learn.into_iter().chain([expect]).collect())
    }

    /// An object without a symbol is compared only once some pointer has shown where it is.
    pub(super) fn expect_contents(&mut self, contents: &Contents) -> Option<Vec<String>> {
        let (layout, start) = (self.module.types.layout(), self.start_of(contents.object)?);
        let (name, order) = (self.name(contents.object), layout.byte_order());
        let length =
            contents.defined.iter().rposition(|&bits| bits != 0).map_or(0, |last| last + 1);
        let (bytes, defined) = (hex_string(&contents.bytes[..length]), &contents.defined[..length]);
        let mask = if defined.iter().all(|&bits| bits == 0xff) {
            "NULL".into()
        } else {
            hex_string(defined)
        };
        let mut lines = vec![format!("expect_bytes(\"{name}\", {start}, {bytes}, {mask});")];
        for &(offset, allowed) in &contents.alternatives {
            let place =
                Location::in_memory(&start, offset, allowed.width.div_ceil(8).into(), order);
            lines.push(place.expect_among(&format!("at byte {offset} of {name}"), allowed));
        }
        for &(offset, address) in &contents.addresses {
            let place = Location::in_memory(&start, offset, layout.pointer_bytes(), order);
            lines.extend(self.expect_address(
                &format!("at byte {offset} of {name}"),
                &place,
                address,
            )?);
        }
        Some(match self.has_symbol(contents.object) {
            true => lines,
            false => vec![format!("if ({start}) {{\n{}}}", indented(lines))],
        })
    }
}
