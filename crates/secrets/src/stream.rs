//! Masking output that arrives in pieces, in bounded memory.

use crate::{Secrets, replaced};

/// How much of an endless line is held back. No secret's line is longer.
const HELD_BYTES: usize = 32 << 10;

/// Holds back an unfinished line, which may end in the first half of a secret.
pub struct Masker {
    secrets: Secrets,
    held: Vec<u8>,
}

impl Masker {
    pub fn new(secrets: &Secrets) -> Self {
        Self { secrets: secrets.clone(), held: Vec::new() }
    }

    /// Takes a piece, and gives what can now be written.
    pub fn push(&mut self, piece: &[u8]) -> Vec<u8> {
        let line_end = piece
            .iter()
            .rposition(|byte| b"\n\r".contains(byte))
            .map(|last| self.held.len() + last + 1);
        self.held.extend_from_slice(piece);
        let overflow = (self.held.len() > 4 * HELD_BYTES).then(|| self.held.len() - HELD_BYTES);
        let Some(mut ready) = line_end.max(overflow) else { return Vec::new() };

        let mut spans = self.secrets.spans(&self.held);
        spans.sort_by_key(|span| span.start);
        // Within a line, the cut must part neither a secret nor a URL from its password.
        let reach = if line_end == Some(ready) { 0 } else { HELD_BYTES / 8 };
        let taken = spans.iter().take_while(|span| {
            let is_near = span.start < ready + reach && span.end + reach <= self.held.len();
            ready = if is_near { ready.max(span.end) } else { ready };
            is_near
        });
        let taken = taken.cloned().collect();
        let masked = replaced(&self.held[..ready], taken).into_owned();
        self.held.drain(..ready);
        masked
    }

    /// Gives what was held back.
    pub fn finish(self) -> Vec<u8> {
        self.secrets.mask_bytes(&self.held).into_owned()
    }
}
