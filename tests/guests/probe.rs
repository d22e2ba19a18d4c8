//! A command-style guest that does what its arguments say, one step after another.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::hint::black_box;
use std::io::{self, Seek, SeekFrom, Write};
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::{Duration, SystemTime};

use hookcell_sdk::http;
use wasip2::filesystem::types::{Descriptor, DescriptorFlags, OpenFlags, PathFlags};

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
            "bind" => report(std::net::UdpSocket::bind(arg()).map(|_| "")),
            "resolve" => report(std::net::ToSocketAddrs::to_socket_addrs(&arg()).map(|_| "")),
            "read" => report(fs::read_to_string(path(arg()))),
            "write" => report(fs::write(path(arg()), arg()).map(|()| "")),
            "append" => {
                let (file, text) = (File::options().create(true).append(true).open(path(arg())), arg());
                report(file.and_then(|mut file| file.write_all(text.as_bytes())).map(|()| ""));
            }
            "update" => {
                report(File::options().read(true).write(true).open(path(arg())).and_then(io::read_to_string))
            }
            "resize" => {
                let (file, size) = (File::options().write(true).open(path(arg())), number(arg()));
                report(file.and_then(|file| file.set_len(size as u64)).map(|()| ""));
            }
            "resize-read-only" => {
                report(File::open(path(arg())).and_then(|file| file.set_len(0)).map(|()| ""))
            }
            "touch-read-only" => report(
                File::open(path(arg()))
                    .and_then(|file| file.set_modified(SystemTime::UNIX_EPOCH))
                    .map(|()| ""),
            ),
            "touch" => report(
                File::options()
                    .write(true)
                    .open(path(arg()))
                    .and_then(|file| file.set_modified(SystemTime::UNIX_EPOCH))
                    .map(|()| ""),
            ),
            "fill" => report(fs::write(path(arg()), vec![0; number(arg()) << 10]).map(|()| "")),
            "write-at" => {
                let (file, offset) = (File::create(path(arg())), SeekFrom::Start(number(arg()) as u64));
                report(
                    file.and_then(|mut file| file.seek(offset).and_then(|_| file.write_all(b"x")))
                        .map(|()| ""),
                );
            }
            "hold" => {
                let (file, count) = (path(arg()), number(arg()));
                report((0..count).map(|_| File::open(&file)).collect::<io::Result<Vec<_>>>().map(|_| ""));
            }
            "stat" => report(fs::metadata(path(arg())).map(|metadata| metadata.len().to_string())),
            "list" => report(list(&path(arg()))),
            "mkdir" => report(fs::create_dir_all(path(arg())).map(|()| "")),
            "remove" => report(fs::remove_file(path(arg())).map(|()| "")),
            "remove-all" => report(fs::remove_dir_all(path(arg())).map(|()| "")),
            "rename" => report(fs::rename(path(arg()), path(arg())).map(|()| "")),
            "hard-link" => report(fs::hard_link(path(arg()), path(arg())).map(|()| "")),
            "symlink" => report(
                root()
                    .symlink_at(&arg(), path(arg()).trim_start_matches('/'))
                    .map(|()| "")
                    .map_err(io::Error::other),
            ),
            "truncate-for-reading" => {
                let opened = root().open_at(
                    PathFlags::empty(),
                    &path(arg()),
                    OpenFlags::TRUNCATE,
                    DescriptorFlags::READ,
                );
                report(opened.map(|_| "").map_err(io::Error::other));
            }
            "read-often" => {
                let (file, count) = (path(arg()), number(arg()));
                println!(
                    "{:?}",
                    (0..count).filter_map(|_| fs::read_to_string(&file).ok()).collect::<BTreeSet<_>>()
                );
            }
            "get" => report(http::get(&arg()).map(|reply| format!("{} {}", reply.status, reply.body.len()))),
            "post" => report(
                http::request("POST", &arg(), &[], &vec![b'x'; number(arg())])
                    .map(|reply| reply.status.to_string()),
            ),
            "request" => report(
                http::request(&arg(), &arg(), &[(&arg(), &arg())], &[]).map(|reply| reply.status.to_string()),
            ),
            "follow" => report(http::get(&arg()).and_then(|reply| {
                let (_, location) = reply.headers.into_iter().find(|(name, _)| name == "location").unwrap();
                http::get(&String::from_utf8(location).unwrap()).map(|reply| reply.status.to_string())
            })),
            "run" => {
                let output = hookcell_sdk::run(&arg().split('|').collect::<Vec<_>>(), b"input")
                    .map_err(io::Error::other);
                report(output.map(|output| {
                    format!(
                        "{} {}",
                        output.exit_code,
                        String::from_utf8_lossy(&output.stdout).replace('\n', " ")
                    )
                }));
            }
            unknown => panic!("no step {unknown}"),
        }
        io::stdout().flush().unwrap();
    }
}

fn report(result: io::Result<impl AsRef<str>>) {
    match result {
        Ok(text) => println!("{}", format!("ok {}", text.as_ref()).trim()),
        Err(_) => println!("error"),
    }
}

/// `@NAME/rest` starts from the folder in that variable.
fn path(text: String) -> String {
    let named = text.strip_prefix('@').and_then(|text| text.split_once('/'));
    named.map_or(text.clone(), |(variable, rest)| format!("{}/{rest}", std::env::var(variable).unwrap()))
}

fn list(folder: &str) -> io::Result<String> {
    let names = fs::read_dir(folder)?.map(|entry| Ok(entry?.file_name().into_string().unwrap()));
    Ok(Vec::from_iter(names.collect::<io::Result<BTreeSet<_>>>()?).join(" "))
}

fn root() -> Descriptor {
    wasip2::filesystem::preopens::get_directories().remove(0).0
}
