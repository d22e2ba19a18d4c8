//! Files for preview 1 modules, through the standard libraries of Go and C.

use super::{built, new_hook};
use crate::support::*;

const GO: &str = r#"package main

import ("fmt"; "io"; "os"; "time")

func must[T any](value T, err error) T { check(err); return value }
func check(err error) { if err != nil { fmt.Fprint(os.Stderr, err); os.Exit(1) } }

func main() {
	for range make([]int, 600) { must(os.ReadFile("many/file-000")) }
	entries := must(os.ReadDir("many"))
	check(os.MkdirAll("out/a", 0o777))
	check(os.WriteFile("out/a/draft", make([]byte, 200000), 0o666))
	check(os.Rename("out/a/draft", "out/done"))
	check(os.Remove("out/a"))
	file := must(os.OpenFile("out/done", os.O_RDWR, 0))
	must(file.WriteAt([]byte("abc"), 199997))
	must(must(os.OpenFile("out/done", os.O_WRONLY|os.O_APPEND, 0)).WriteString("de"))
	must(file.Seek(-5, io.SeekEnd))
	check(os.Chtimes("out/done", time.Unix(7, 0), time.Unix(9, 0)))
	stat := must(os.Stat("out/done"))
	_, absent := os.Stat("out/absent")
	_, linked := os.ReadFile("many/link")
	fmt.Fprintln(os.Stderr, len(entries), entries[299].Name(), string(must(io.ReadAll(file))), stat.Size(), stat.ModTime().Unix(), os.IsNotExist(absent), linked != nil)
	os.Exit(2)
}
"#;

const C: &str = r#"#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

int main(void) {
    if (chdir(getenv("PWD"))) return 1;
    int count = 0;
    DIR *folder = opendir("many");
    for (int round = 0; round < 2; round++, rewinddir(folder))
        for (struct dirent *entry; (entry = readdir(folder));) count += entry->d_type == DT_REG;
    char text[8] = {0};
    FILE *log = fopen("log", "a+");
    fputs("two", log);
    fseek(log, 1, SEEK_SET);
    fread(text, 1, 7, log);
    fprintf(stderr, "%d %s %ld %d", count, text, ftell(log), fopen("many/file-000", "w") == NULL);
    return 2;
}
"#;

fn reason_of(language: &str, file: &str, source: &str) -> Value {
    let sources = new_hook(language);
    sources.write(file, source);
    let world = World::new();
    (0..300).for_each(|number| drop(world.write(format!("many/file-{number:03}"), "text")));
    world.symlink("many/link", world.write("../home/private", "secret"));
    world.write("log", "one");
    let grant = json!({"read": ["**"], "write": ["out/**", "log"]});
    let event = merged(bash("ls"), json!({"cwd": world.project}));
    let mut report = world.try_hooks(&event, [granted(wasm(built(&sources), &[]), grant)]);
    assert_eq!(report["hooks"][0]["denied"].as_array().map(Vec::len), Some(1), "{report}");
    report["reason"].take()
}

#[test]
fn go_lists_seeks_appends_and_renames_within_its_grant() {
    assert_mentions(&reason_of("go", "main.go", GO), &["file-299 abcde 200002 9 true true"]);
}

#[test]
fn c_lists_seeks_and_appends_within_its_grant() {
    assert_mentions(&reason_of("c", "hook.c", C), &["600 netwo 6 1"]);
}
