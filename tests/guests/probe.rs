//! A command-style guest that does what its arguments say, one step after another.

use std::hint::black_box;
use std::io::{self, Write};
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::{Duration, SystemTime};

static CALLS: AtomicU32 = AtomicU32::new(0);

fn main() {
    let mut args = std::env::args().skip(1);
    while let Some(step) = args.next() {
        let mut arg = || args.next().expect("an argument");
        let number = |text: String| text.parse::<usize>().expect("a number");
        match step.as_str() {
            "print" => println!("{}", arg()),
            "eprint" => eprintln!("{}", arg()),
            "exit" => std::process::exit(number(arg()) as i32),
            "exit-with-code" => wasip2::cli::exit::exit_with_code(number(arg()) as u8),
            "panic" => panic!("on purpose"),
            "echo" => drop(io::copy(&mut io::stdin(), &mut io::stdout())),
            "args" => println!("{:?}", std::env::args().collect::<Vec<_>>()),
            "env" => std::env::vars().for_each(|(name, value)| println!("{name}={value}")),
            "count" => println!("{}", CALLS.fetch_add(1, Ordering::Relaxed)),
            "now" => println!("{}", SystemTime::UNIX_EPOCH.elapsed().unwrap().as_secs()),
            "random" => println!(
                "{:?}",
                wasip2::random::random::get_random_bytes(number(arg()) as u64)
                    .iter()
                    .take(16)
                    .collect::<Vec<_>>()
            ),
            "sleep" => std::thread::sleep(Duration::from_millis(number(arg()) as u64)),
            "spin" => while black_box(true) {},
            "allocate" => drop(black_box(vec![1_u8; number(arg()) << 20])),
            "stdout" => io::stdout().write_all(&vec![b'x'; number(arg())]).unwrap(),
            "stderr" => io::stderr().write_all(&vec![b'x'; number(arg())]).unwrap(),
            "handles" => {
                drop((0..number(arg())).map(|_| wasip2::cli::stdout::get_stdout()).collect::<Vec<_>>())
            }
            "connect" => report(std::net::TcpStream::connect(arg()).map(|_| "")),
            "read" => report(std::fs::read_to_string(arg())),
            unknown => panic!("no step {unknown}"),
        }
        io::stdout().flush().unwrap();
    }
}

fn report(result: io::Result<impl AsRef<str>>) {
    match result {
        Ok(text) => println!("{}", format!("ok {}", text.as_ref()).trim()),
        Err(error) => println!("error {:?}", error.kind()),
    }
}
