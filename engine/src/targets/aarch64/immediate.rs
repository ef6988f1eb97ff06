//! Which constants AArch64 instructions can hold, and how.

/// Twelve bits, and whether they are shifted left by twelve.
pub fn arithmetic(value: u64) -> Option<(u32, bool)> {
    match value {
        ..0x1000 => Some((value as u32, false)),
        ..0x100_0000 if value.is_multiple_of(0x1000) => Some(((value >> 12) as u32, true)),
        _ => None,
    }
}

/// The fields of a bit mask: a rotated run of ones, repeated in elements of 2 to 64 bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Mask {
    pub is_one_element: bool,
    pub rotation: u32,
    /// The element's size in unary, then the run's length less one.
    pub size_and_length: u32,
}

pub fn logical(value: u64, wide: bool) -> Option<Mask> {
    let value = if wide { value } else { u64::from(value as u32) * 0x1_0000_0001 };
    if value == 0 || value == u64::MAX {
        return None;
    }
    // A run starts at a one whose lower neighbour, around the circle, is zero.
    let start = (value & !value.rotate_left(1)).trailing_zeros();
    let aligned = value.rotate_right(start);
    let length = aligned.trailing_ones();
    let size = length + aligned.leading_zeros();
    (size.is_power_of_two() && value.rotate_right(size) == value).then(|| Mask {
        is_one_element: size == 64,
        rotation: start.wrapping_neg() % size,
        size_and_length: (size.wrapping_neg() << 1 | (length - 1)) & 0x3f,
    })
}

/// An offset as a twelve-bit multiple of the access's size.
pub fn scaled_offset(offset: i64, bytes: u8) -> Option<u32> {
    let multiple = u32::try_from(offset / i64::from(bytes)).ok()?;
    (offset % i64::from(bytes) == 0 && multiple < 0x1000).then_some(multiple)
}

pub fn is_unscaled_offset(offset: i64) -> bool {
    (-256..256).contains(&offset)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_mask_has_its_fields() {
        for size in [2u32, 4, 8, 16, 32, 64] {
            for (length, rotation) in
                (1..size).flat_map(|length| (0..size).map(move |rotation| (length, rotation)))
            {
                let repeated = (0..64)
                    .step_by(size as usize)
                    .fold(0, |bits, start| bits | ((1u64 << length) - 1) << start);
                let size_and_length = (!(2 * size - 1) & 0x3f) + length - 1;
                let expected = Mask { is_one_element: size == 64, rotation, size_and_length };
                assert_eq!(logical(repeated.rotate_right(rotation), true), Some(expected));
            }
        }
    }

    #[test]
    fn other_values_are_no_masks() {
        for value in [0, u64::MAX, 0b101, 0x00ff_00ff_00ff_00fe, 0x1_0000_0003] {
            assert_eq!(logical(value, true), None);
        }
        assert_eq!(logical(0xffff_ffff, false), None);
    }
}
