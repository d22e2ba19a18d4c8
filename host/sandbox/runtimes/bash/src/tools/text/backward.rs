//! Reads lines from the last to the first.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};

use crate::io::CHUNK;
use crate::tools::inputs::Input;

pub struct Backward {
    file: Option<File>,
    /// Where in the file `buffer` starts.
    start: u64,
    buffer: Vec<u8>,
    /// How much of `buffer` has not been handed out.
    left: usize,
}

impl Backward {
    /// Anything but a regular file is read whole.
    pub async fn new(input: &Input<'_>) -> io::Result<Self> {
        if let Some(path) = input.own_file() {
            let file = File::open(path)?;
            return Ok(Self { start: file.metadata()?.len(), file: Some(file), buffer: Vec::new(), left: 0 });
        }
        let buffer = input.stream.read_all().await?;
        Ok(Self { file: None, start: 0, left: buffer.len(), buffer })
    }

    /// Where the line that was last handed out starts.
    pub fn position(&self) -> u64 {
        self.start + self.left as u64
    }

    pub fn line(&mut self, delimiter: u8) -> io::Result<Option<&[u8]>> {
        let begin = loop {
            match (memchr::memrchr(delimiter, &self.buffer[..self.left.saturating_sub(1)]), &mut self.file) {
                (Some(at), _) => break at + 1,
                (None, Some(file)) if self.start > 0 => {
                    // The buffer doubles, so a long line is not searched over and over.
                    let count = self.start.min(self.left.max(CHUNK) as u64);
                    self.start -= count;
                    let mut earlier = Vec::with_capacity(count as usize + self.left);
                    earlier.resize(count as usize, 0);
                    file.seek(SeekFrom::Start(self.start))?;
                    file.read_exact(&mut earlier)?;
                    earlier.extend(&self.buffer[..self.left]);
                    (self.left, self.buffer) = (earlier.len(), earlier);
                }
                (None, _) => break 0,
            }
        };
        let end = std::mem::replace(&mut self.left, begin);
        Ok((begin < end).then(|| &self.buffer[begin..end]))
    }
}
