//! Draws what functions outside the module do, and makes such functions of buffers.

use super::{Buffer, BufferId, BufferPointer, Drawer, Input};

/// The unit in which callees return and write.
pub const REPLY_BYTES: u64 = 8;

impl Drawer<'_> {
    pub(super) fn draw_replies(&mut self, input: &mut Input) {
        if self.calls_outside {
            input.results = Some(self.stream(input));
            // A callee that writes all that it may often leaves a function undefined.
            input.writes = self.choices.percent(60).then(|| self.stream(input));
        }
    }

    fn stream(&mut self, input: &mut Input) -> BufferPointer {
        // With an odd length, a call in a loop meets each word.
        let words = self.choices.pick(&[7, 13, 31]);
        let bytes = (0..words).flat_map(|_| self.reply()).collect();
        BufferPointer { buffer: input.buffers.push(Buffer::new(bytes)), offset: 0 }
    }

    fn reply(&mut self) -> Vec<u8> {
        let (order, size) = (self.types.layout().byte_order(), REPLY_BYTES as usize);
        match self.choices.below(8) {
            // Most results that decide a branch are tested against zero.
            0 => vec![0; size],
            1 | 2 => order.bytes(self.small(), size).collect(),
            3 => order.bytes(self.choices.pick(&self.constants), size).collect(),
            _ => self.bytes(size),
        }
    }

    /// Now and then changes one of the words, and says whether it has.
    pub(super) fn vary_replies(&mut self, input: &mut Input) -> bool {
        let Some(results) = input.results else { return false };
        if !input.arguments.is_empty() && !self.choices.percent(40) {
            return false;
        }
        let stream = input.writes.filter(|_| self.choices.percent(30)).unwrap_or(results);
        let bytes = &mut input.buffers[stream.buffer].bytes[stream.offset as usize..];
        let words = bytes.len() / REPLY_BYTES as usize;
        let index = self.choices.index(words).min(self.choices.index(words));
        if let Some(word) = bytes.chunks_exact_mut(REPLY_BYTES as usize).nth(index) {
            word.copy_from_slice(&self.reply());
        }
        true
    }
}

impl Input {
    pub(super) fn turn_into_function(&mut self, id: BufferId) {
        self.buffers[id] = Buffer::function();
        self.pointers().filter(|it| it.buffer == id).for_each(|it| it.offset = 0);
    }

    /// The word with this index in a stream, which starts again when it ends. The last may be short.
    pub(crate) fn word_of(&self, stream: BufferPointer, index: u64) -> Option<BufferPointer> {
        let length = self.buffers.get(stream.buffer)?.bytes.len() as u64;
        let words = length.checked_sub(stream.offset)?.div_ceil(REPLY_BYTES);
        let offset = stream.offset + index.checked_rem(words)? * REPLY_BYTES;
        Some(BufferPointer { offset, ..stream })
    }
}
