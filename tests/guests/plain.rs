//! A program that knows nothing of hookcell.

fn main() {
    let event = std::io::read_to_string(std::io::stdin()).unwrap();
    if event.contains("shred") {
        eprintln!("no shredding");
        std::process::exit(2);
    }
}
