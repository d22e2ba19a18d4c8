//! A bounded buffer between tasks.

use std::cell::{Cell, RefCell};
use std::io;
use std::rc::Rc;

use super::CHUNK;
use crate::task;

#[derive(Default)]
struct Shared {
    bytes: RefCell<Vec<u8>>,
    has_lost_an_end: Cell<bool>,
}

/// Either end of a pipe.
pub struct End(Rc<Shared>);

pub fn new() -> (End, End) {
    let shared = Rc::<Shared>::default();
    (End(shared.clone()), End(shared))
}

impl End {
    /// All that is in the pipe. Nothing means that the writer has gone.
    pub async fn read(&self) -> Vec<u8> {
        let Shared { bytes, has_lost_an_end } = &*self.0;
        task::until(|| (!bytes.borrow().is_empty() || has_lost_an_end.get()).then_some(())).await;
        task::moved();
        bytes.take()
    }

    pub async fn write(&self, mut rest: &[u8]) -> io::Result<()> {
        let Shared { bytes, has_lost_an_end } = &*self.0;
        while !rest.is_empty() {
            task::until(|| (bytes.borrow().len() < CHUNK || has_lost_an_end.get()).then_some(())).await;
            if has_lost_an_end.get() {
                return Err(io::ErrorKind::BrokenPipe.into());
            }
            let mut bytes = bytes.borrow_mut();
            let (now, later) = rest.split_at(rest.len().min(CHUNK - bytes.len()));
            bytes.extend_from_slice(now);
            rest = later;
            task::moved();
        }
        Ok(())
    }
}

impl Drop for End {
    fn drop(&mut self) {
        self.0.has_lost_an_end.set(true);
        task::moved();
    }
}
