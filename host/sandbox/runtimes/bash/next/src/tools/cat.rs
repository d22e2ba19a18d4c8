//! `cat`.

use lexopt::prelude::*;

use crate::io::Reader;
use crate::process::{Outcome, Process};

pub async fn run(process: &mut Process) -> Outcome {
    let (mut options, mut files) = (process.options(), Vec::new());
    while let Some(arg) = options.next()? {
        match arg {
            Short('u') => {}
            Value(file) => files.push(file.string()?),
            _ => return Err(arg.unexpected().into()),
        }
    }
    if files.is_empty() {
        files.push("-".into());
    }
    let mut code = 0;
    for file in files {
        match process.input(&file) {
            Ok(stream) => {
                let mut reader = Reader::new(stream);
                while let Some(chunk) = reader.chunk().await? {
                    process.out.write(chunk).await?;
                }
            }
            Err(error) => {
                process.warn_of(file, &error).await;
                code = 1;
            }
        }
    }
    Ok(code)
}
