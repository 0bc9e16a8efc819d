//! Chunks to lines, in bounded memory.

const LINE_BYTES: usize = 1 << 20;

#[derive(Default)]
pub(crate) struct Lines {
    unfinished: Vec<u8>,
}

impl Lines {
    pub(crate) fn push(&mut self, chunk: &[u8], mut see: impl FnMut(&str)) {
        let whole = chunk.iter().rposition(|byte| *byte == b'\n').map_or(0, |last| last + 1);
        if whole > 0 {
            self.unfinished.extend_from_slice(&chunk[..whole]);
            self.finish(&mut see);
        }
        self.unfinished.extend_from_slice(&chunk[whole..]);
        if self.unfinished.len() > LINE_BYTES {
            self.finish(see);
        }
    }

    pub(crate) fn finish(&mut self, see: impl FnMut(&str)) {
        match std::str::from_utf8(&self.unfinished) {
            Ok(text) => text.lines().for_each(see),
            Err(_) => String::from_utf8_lossy(&self.unfinished).lines().for_each(see),
        }
        self.unfinished.clear();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_do_not_depend_on_where_chunks_end() {
        let text = "one\r\n\nµs\nlast".as_bytes();
        for size in 1..=text.len() {
            let (mut lines, mut seen) = (Lines::default(), Vec::new());
            text.chunks(size)
                .for_each(|chunk| lines.push(chunk, |line| seen.push(line.to_owned())));
            lines.finish(|line| seen.push(line.to_owned()));
            assert_eq!(seen, ["one", "", "µs", "last"]);
        }
    }

    #[test]
    fn an_endless_line_is_not_hoarded() {
        let (mut lines, mut seen) = (Lines::default(), 0);
        (0..5).for_each(|_| lines.push(&vec![b'x'; LINE_BYTES / 2], |piece| seen += piece.len()));
        assert!(lines.unfinished.len() <= LINE_BYTES);
        assert_eq!(seen + lines.unfinished.len(), 5 * LINE_BYTES / 2);
    }
}
