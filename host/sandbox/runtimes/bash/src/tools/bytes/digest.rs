//! `md5sum`, the `sha…sum`s, and `cksum`.

use sha2::digest::DynDigest;

use crate::io::Reader;
use crate::process::{Outcome, Process, Stop};
use crate::tools::args::{Args, lacks};
use crate::tools::inputs::Inputs;

pub async fn run(process: &mut Process) -> Outcome {
    let is_general = process.name == "shasum";
    let args = Args::parse(
        process,
        if is_general { "b|binary t|text a|algorithm=" } else { "b|binary t|text !qr" },
    )?;
    let own = process.name.trim_start_matches("sha").trim_end_matches("sum");
    let mut hasher = hasher(if is_general { args.value("a").unwrap_or("1") } else { own })?;
    let mark = if args.last_of(&["b", "t"]) == Some("b") { '*' } else { ' ' };
    let mut inputs = Inputs::new(&args.operands);
    while let Some(input) = inputs.next(process).await {
        if input.name.contains(['\\', '\n', '\r']) {
            return Err(lacks("a name that has to be escaped"));
        }
        let mut reader = Reader::new(input.stream);
        while let Some(chunk) = reader.chunk().await? {
            hasher.update(chunk);
        }
        let digest: String = hasher.finalize_reset().iter().map(|byte| format!("{byte:02x}")).collect();
        if !input.is_folder {
            process.out.line(format!("{digest} {mark}{}", input.name)).await?;
        }
    }
    Ok(inputs.code)
}

fn hasher(algorithm: &str) -> Result<Box<dyn DynDigest>, Stop> {
    Ok(match algorithm {
        "md5" => Box::new(md5::Md5::default()),
        "1" => Box::new(sha1::Sha1::default()),
        "224" => Box::new(sha2::Sha224::default()),
        "256" => Box::new(sha2::Sha256::default()),
        "384" => Box::new(sha2::Sha384::default()),
        "512" => Box::new(sha2::Sha512::default()),
        _ => return Err(lacks(format_args!("the algorithm {algorithm}"))),
    })
}

pub async fn cksum(process: &mut Process) -> Outcome {
    const CRC: crc::Crc<u32> = crc::Crc::<u32>::new(&crc::CRC_32_CKSUM);
    let args = Args::parse(process, "")?;
    let mut inputs = Inputs::new(&args.operands);
    while let Some(input) = inputs.next(process).await {
        if input.is_folder {
            return Err(lacks("a folder"));
        }
        let (mut reader, mut sum, mut length) = (Reader::new(input.stream), CRC.digest(), 0_u64);
        while let Some(chunk) = reader.chunk().await? {
            sum.update(chunk);
            length += chunk.len() as u64;
        }
        sum.update(&length.to_le_bytes()[..8 - length.leading_zeros() as usize / 8]);
        let name = if args.operands.is_empty() { String::new() } else { format!(" {}", input.name) };
        process.out.line(format!("{} {length}{name}", sum.finalize())).await?;
    }
    Ok(inputs.code)
}
