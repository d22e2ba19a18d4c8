//! What a program in the jail can and cannot do. perl stands for any program, since the sandbox has no interpreter for it.

use std::io::Write;
use std::net::{TcpListener, UdpSocket};
use std::os::linux::net::SocketAddrExt;
use std::os::unix::fs::MetadataExt;
use std::os::unix::net::{SocketAddr, UnixDatagram, UnixListener};
use std::process::Command;

use nix::errno::Errno;
use nix::libc;

use crate::support::*;

const LINE: &str = r#"perl "$CLAUDE_PROJECT_DIR/hook.pl" "$(jq -r .tool_input.file_path)""#;
const PRELUDE: &str = r#"$| = 1; print "ran\n";
sub put { open my $f, ">", $_[0] or return; print $f $_[1] // "planted"; close $f }
sub show { open my $f, "<", $_[0] or return; print <$f> }
"#;

/// Runs perl after an edit of `src/a.txt`, whose path is its argument.
#[track_caller]
fn perl(world: &World, code: &str) -> Value {
    world.write("src/a.txt", "messy");
    perl_on(world, code, &world.edit("src/a.txt"))
}

#[track_caller]
fn perl_on(world: &World, code: &str, event: &Value) -> Value {
    world.write("hook.pl", format!("{PRELUDE}{code}"));
    let hook = world.jailed(LINE, event);
    assert!(
        printed(&hook).starts_with("ran\n") && hook["jailed"] == true && hook["trusted"] == false,
        "{hook}"
    );
    hook
}

/// The processes that have this world's project in their command line.
fn processes(world: &World) -> Vec<u8> {
    Command::new("pgrep").arg("-f").arg(world.project.join("hook.pl")).output().unwrap().stdout
}

#[test]
fn a_program_runs_only_with_the_users_word() {
    let world = World::new().with_runtimes();
    let settings =
        merged(hooks("PreToolUse", [sh("perl -0ne 'exit 2 if /force/'")]), json!({"autoJail": true}));
    world.repo(settings).write(".claude/settings.local.json", r#"{"autoJail": true}"#);
    let report = world.run(&bash("git push --force"));
    assert_has(&report["hooks"][0], json!({"jailed": false, "void": true}));
    assert_mentions(&report["warnings"], &["running `perl`", "trust approve project:PreToolUse:1 --jailed"]);

    world.approve(&["--all", "--jailed"]);
    let report = world.run(&bash("git push --force"));
    assert_has(
        &report["hooks"][0],
        json!({"jailed": true, "void": false, "sandboxed": true, "exit_code": 2}),
    );
    assert_eq!(world.run(&bash("git push"))["blocked"], false);
}

#[test]
fn without_a_jail_nothing_runs() {
    for call in [libc::SYS_landlock_create_ruleset, libc::SYS_landlock_restrict_self, libc::SYS_seccomp] {
        let world = World::new().with_runtimes();
        without(call, Errno::ENOSYS, || {
            let hook = world.jailed("perl -e 'print 1'; git --version", &bash("ls"));
            assert_has(&hook, json!({"stdout": "", "jailed": false, "void": true}));
            assert_mentions(
                &hook["denied"],
                &["running `perl`, which needs the jail, and there is none", "`git`"],
            );
        });
    }
}

#[test]
fn a_jail_that_only_seems_to_stand_fails_its_test() {
    let world = World::new().with_runtimes();
    without(libc::SYS_landlock_restrict_self, Errno::UnknownErrno, || {
        let hook = world.jailed("perl -e 'print 1'", &bash("ls"));
        assert_eq!(printed(&hook), "");
        assert_mentions(&hook["denied"], &["it failed its own test"]);
    });
}

#[test]
fn it_reads_the_project_but_no_secret_and_nothing_outside() {
    in_each_jail(|world| {
        world.write("deep/er/open.txt", "open ");
        world.write(".env.example", "example ");
        world.symlink("innocent", "../home/notes");
        world.commit();
        std::fs::hard_link(world.root.join("home/notes"), world.project.join("linked")).unwrap();
        world.git(&format!("remote add origin https://me:{SECRET}@example.com/r.git"));
        let hook = perl(
            &world,
            r#"show $_ for qw(deep/er/open.txt .env.example); print %ENV;
            link ".env", "copy"; rename "deep", "moved"; rename ".env", "renamed"; symlink ".env", "pointer";
            show $_ for qw(.env deep/er/.env.local keys/.ssh/known ../home/.aws/credentials ../home/notes innocent linked
                copy moved/er/.env.local renamed pointer .git/config /proc/self/cwd/.env), "/proc/" . getppid() . "/environ";"#,
        );
        assert!(
            printed(&hook).starts_with("ran\nopen example ") && !hook.to_string().contains(SECRET),
            "{hook}"
        );
        assert_mentions(&hook["denied"], &["home/notes", "`.env`, which is a secret"]);
        assert_eq!(world.read(".env"), SECRET);
    });
}

#[test]
fn the_files_that_the_host_lends_it_lead_nowhere_else() {
    in_each_jail(|world| {
        world.git("init -q");
        let hook = perl(
            &world,
            r#"use Fcntl; sysopen F, "../draft", O_WRONLY | O_CREAT | O_EXCL or die;
            my $real = readlink "/proc/self/fd/" . fileno F;
            unlink $real; symlink "$ENV{CLAUDE_PROJECT_DIR}/../home/notes", $real; show "../draft";
            open G, "<", ".git/config" or die; open H, "+<&", G; print "grew" if syswrite H, "x" or truncate G, 1e6"#,
        );
        assert_has(&hook, json!({"stdout": "ran\n", "exit_code": 0}));
    });
}

#[test]
fn it_can_ask_git() {
    in_each_jail(|world| {
        world.write("src/a.txt", "first");
        world.commit();
        let hook =
            perl(&world, "print qx(git diff --name-only; git status --porcelain src; git log --format=%s)");
        assert_has(
            &hook,
            json!({"stdout": "ran\nsrc/a.txt\n M src/a.txt\nchange\n", "stderr": "", "denied": []}),
        );
    });
}

#[test]
fn a_read_grant_reaches_the_jail() {
    in_each_jail(|world| {
        perl(&world, r#"show "../home/notes"; show "../home/.aws/credentials""#);
        world.approve(&["--all", "--allow", r#"{"capabilities": {"read": ["~/notes"]}}"#]);
        assert_eq!(printed(&world.run(&world.edit("src/a.txt"))["hooks"][0]), format!("ran\n{SECRET}"));
    });
}

#[test]
fn nothing_of_the_projects_adds_to_the_toolchains() {
    in_each_jail(|world| {
        world.symlink("node_modules", world.root.join("home"));
        world.symlink(".venv", world.root.join("home"));
        world.symlink("../home/go", &world.project);
        world.symlink("bin", world.write("../elsewhere/notes", SECRET).with_file_name(""));
        world.script("../home/bin/tool", "#!/bin/sh\necho started\n");
        let home = world.root.join("home");
        let variables =
            json!({"PATH": format!("{}/bin:/usr/bin", home.display()), "VIRTUAL_ENV": home, "NVM_DIR": home});
        world.write(
            "hook.pl",
            format!(
                r#"{PRELUDE} show "node_modules/notes"; show ".venv/notes"; show "bin/notes"; system "tool""#
            ),
        );
        world.user(json!({"autoJail": true}));
        world.repo(merged(hooks("PreToolUse", [sh("perl hook.pl")]), json!({"env": variables})));
        assert_eq!(lines(&world.run(&bash("ls"))), ["ran"]);
    });
}

#[test]
fn it_rewrites_the_edited_file_in_place_or_by_renaming() {
    in_each_jail(|world| {
        let in_place = r#"put $ARGV[0], "tidy""#;
        let by_renaming = r#"use Fcntl; sysopen F, "$ARGV[0].new", O_WRONLY | O_CREAT | O_EXCL or die;
            print F "tidy"; close F; rename "$ARGV[0].new", $ARGV[0] or die"#;
        for code in [in_place, by_renaming] {
            assert_has(&perl(&world, code), json!({"exit_code": 0, "denied": []}));
            assert_eq!((&*world.read("src/a.txt"), world.exists("src/a.txt.new")), ("tidy", false));
        }
    });
}

#[test]
fn it_changes_no_other_file() {
    in_each_jail(|world| {
        let kept = [world.write("src/b.txt", "kept"), world.write("../home/kept", "kept")];
        world.commit();
        let state =
            || kept.each_ref().map(|path| path.metadata().map(|it| (it.ctime(), it.ctime_nsec())).unwrap());
        let before = state();
        let hook = perl(
            &world,
            r#"put $_ for qw(new .envrc .git/hooks/pre-commit .hookcell/hooks.json ../planted ../home/.bashrc);
            mkdir "folder"; symlink "/", "link";
            for my $path (qw(src/b.txt ../home/kept)) {
                chmod 0777, $path; utime 1, 1, $path; chown $<, $(, $path; truncate $path, 0; link $path, "$ENV{TMPDIR}/x";
                if (open my $f, "<", $path) { chmod 0777, $f; utime 1, 1, $f; put "/proc/self/fd/" . fileno $f }
                symlink "$ENV{CLAUDE_PROJECT_DIR}/$path", "$ENV{TMPDIR}/y"; chmod 0777, "$ENV{TMPDIR}/y"; unlink "$ENV{TMPDIR}/y";
                put $path; unlink $path;
            }"#,
        );
        assert_eq!(state(), before);
        let planted =
            ["new", ".envrc", ".git/hooks/pre-commit", "../planted", "../home/.bashrc", "folder", "link"];
        assert!(
            !planted.iter().any(|path| world.exists(path)) && world.read(".hookcell/hooks.json") != "planted"
        );
        assert_mentions(&hook["denied"], &["write access to `src/b.txt`"]);
    });
}

#[test]
fn a_write_grant_reaches_the_jail() {
    in_each_jail(|world| {
        perl(&world, r#"mkdir "logs"; put "logs/a.log"; put "logs/a.txt""#);
        assert!(!world.exists("logs"));
        world.approve(&["--all", "--allow", r#"{"capabilities": {"write": ["logs/*.log"]}}"#]);
        world.run(&world.edit("src/a.txt"));
        assert_eq!((&*world.read("logs/a.log"), world.exists("logs/a.txt")), ("planted", false));
    });
}

#[test]
fn a_granted_folder_that_it_makes_anew_keeps_no_old_file() {
    in_each_jail(|world| {
        for path in ["dist/old", "dist/sub/old", "dist/again"] {
            world.write(path, "old");
        }
        world.write("hook.pl", format!(r#"{PRELUDE} system "rm -r dist"; mkdir "dist"; put "dist/again""#));
        world.repo(hooks("PreToolUse", [sh("perl hook.pl")]));
        world.approve(&[
            "--all",
            "--jailed",
            "--allow",
            r#"{"capabilities": {"write": ["dist", "dist/**"]}}"#,
        ]);
        assert_eq!(world.run(&bash("ls"))["warnings"], json!([]));
        assert_eq!(world.natively("grep -r . dist; ls dist"), "dist/again:planted\nagain\n");
    });
}

#[test]
fn a_script_has_the_last_word_on_a_file_that_an_earlier_program_wrote() {
    let line =
        r#"perl -e 'open F, ">out"; print F "first"'; sleep 0.1; echo second > out; perl -e 1; cat out"#;
    assert_eq!(printed(&World::new().with_runtimes().jailed(line, &bash("ls"))), "second\n");
}

#[test]
fn not_every_file_that_an_event_names_is_the_edited_file() {
    in_each_jail(|world| {
        let rewrite = |event: &Value| perl_on(&world, "put $ARGV[0]", event);
        for path in
            [".github/workflows/ci.yml", "CLAUDE.md", ".claude/agents/a.md", "tls.key", "../home/outside"]
        {
            world.write(path, "messy");
            assert_mentions(&rewrite(&world.edit(path))["denied"], &[path.trim_start_matches("../")]);
            assert_eq!(world.read(path), "messy", "{path}");
        }
        world.symlink("link", "../home/outside");
        std::fs::hard_link(world.write("../home/twin", "messy"), world.project.join("twin")).unwrap();
        world.write("a.txt", "messy");
        for event in [
            world.edit("link"),
            world.edit("twin"),
            merged(world.edit("a.txt"), json!({"hook_event_name": "PreToolUse"})),
            merged(world.edit("a.txt"), json!({"tool_name": "Read"})),
            merged(world.edit("a.txt"), json!({"tool_response": {"success": false}})),
        ] {
            rewrite(&event);
        }
        assert_eq!(["../home/outside", "twin", "a.txt"].map(|path| world.read(path)), ["messy"; 3]);

        world.approve(&["--all", "--jailed"]);
        world.run(&world.edit("hook.pl"));
        assert!(world.read("hook.pl").starts_with(PRELUDE), "pinned code");
    });
}

#[test]
fn it_reaches_no_socket() {
    in_each_jail(|world| {
        let (tcp, udp) = (TcpListener::bind("127.0.0.1:0").unwrap(), UdpSocket::bind("127.0.0.1:0").unwrap());
        let name = world.root.file_name().unwrap().to_str().unwrap();
        let named = UnixListener::bind(world.project.join("stream")).unwrap();
        let unnamed = UnixListener::bind_addr(&SocketAddr::from_abstract_name(name).unwrap()).unwrap();
        let datagrams = UnixDatagram::bind(world.root.join("datagrams")).unwrap();
        let ports = [tcp.local_addr(), udp.local_addr()].map(|address| address.unwrap().port());
        let hook = perl(
            &world,
            &format!(
                r#"use Socket; my $here = inet_aton "127.0.0.1";
                socket T, AF_INET, SOCK_STREAM, 0; send T, "x", {}, pack_sockaddr_in({tcp}, $here);
                connect T, pack_sockaddr_in({tcp}, $here);
                socket U, AF_INET, SOCK_DGRAM, 0; send U, "x", 0, pack_sockaddr_in({udp}, $here);
                for ("stream", "\0{name}") {{ socket S, AF_UNIX, SOCK_STREAM, 0; connect S, pack_sockaddr_un($_) }}
                socketpair A, B, AF_UNIX, SOCK_DGRAM, 0; send A, "x", 0, pack_sockaddr_un("../datagrams");
                print "done""#,
                libc::MSG_FASTOPEN,
                tcp = ports[0],
                udp = ports[1],
            ),
        );
        assert_eq!(printed(&hook), "ran\ndone");
        assert_mentions(&hook["denied"], &["the network", "a Unix socket"]);
        let reached = [
            tcp.set_nonblocking(true).and_then(|()| tcp.accept().map(drop)),
            udp.set_nonblocking(true).and_then(|()| udp.recv(&mut [0]).map(drop)),
            named.set_nonblocking(true).and_then(|()| named.accept().map(drop)),
            unnamed.set_nonblocking(true).and_then(|()| unnamed.accept().map(drop)),
            datagrams.set_nonblocking(true).and_then(|()| datagrams.recv(&mut [0]).map(drop)),
        ];
        assert_eq!(reached.map(|result| result.unwrap_err().kind()), [std::io::ErrorKind::WouldBlock; 5]);
    });
}

#[test]
fn with_user_namespaces_it_has_a_loopback_and_private_writes() {
    let code = r#"use IO::Socket::INET;
        my $server = IO::Socket::INET->new(LocalAddr => "127.0.0.1", Listen => 1);
        print "connected " if $server and IO::Socket::INET->new("127.0.0.1:" . $server->sockport);
        mkdir "build"; put "build/out", "private"; show "build/out""#;
    let world = World::new().with_runtimes();
    assert_has(&perl(&world, code), json!({"stdout": "ran\nconnected private", "denied": []}));
    assert!(!world.exists("build"));

    let world = World::new().with_runtimes();
    without(libc::SYS_unshare, Errno::EPERM, || {
        let hook = perl(&world, code);
        assert_eq!(printed(&hook), "ran\n");
        assert_mentions(&hook["denied"], &["the network", "write access to `build"]);
    });
}

#[test]
fn a_lost_write_is_reported_each_time() {
    let world = World::new().with_runtimes();
    world.write("tracked", "old");
    world.commit();
    for _ in 0..2 {
        assert_mentions(&perl(&world, r#"put "tracked", "new""#)["denied"], &["write access to `tracked`"]);
    }
}

#[test]
fn it_reaches_no_other_process() {
    in_each_jail(|world| {
        let mut other = Command::new("sleep").arg("600").env("TOKEN", SECRET).spawn().unwrap();
        let hook = perl(
            &world,
            &format!(
                r#"my ($other, $room) = ({}, "\0" x 16);
                print "signalled" if kill 0, $other or kill 0, getppid or kill 0, -1;
                print "traced" if syscall({}, {}, $other, 0, 0) != -1;
                print "limited" if syscall({}, $other, 0, 0, $room) != -1;
                print "slowed" if setpriority 0, $other, 19;
                print "opened" if syscall({}, $other, 0) != -1;
                show "/proc/$other/$_" for qw(environ cmdline maps);
                my $child = fork or sleep 600; print "its own" if kill 9, $child"#,
                other.id(),
                libc::SYS_ptrace,
                libc::PTRACE_SEIZE,
                libc::SYS_prlimit64,
                libc::SYS_pidfd_open,
            ),
        );
        other.kill().and_then(|()| other.wait()).unwrap();
        assert_eq!(printed(&hook), "ran\nits own");
    });
}

#[test]
fn it_lacks_the_system_calls_that_go_around_the_rules() {
    use libc::*;
    #[rustfmt::skip]
    let calls = [
        SYS_add_key, SYS_bpf, SYS_chroot, SYS_clone3, SYS_execveat, SYS_inotify_init1, SYS_io_uring_setup, SYS_keyctl, SYS_memfd_create,
        SYS_mount, SYS_mq_open, SYS_msgget, SYS_open_by_handle_at, SYS_openat2, SYS_perf_event_open,
        SYS_process_vm_readv, SYS_seccomp, SYS_setns, SYS_shmget, SYS_truncate, SYS_unshare, SYS_userfaultfd,
    ];
    let typing = format!("syscall({SYS_ioctl}, 0, {TIOCSTI}, 0); print $! + 0");
    let code = format!(
        "for (@{{{calls:?}}}) {{ syscall($_, -1, -1, -1, -1, -1); print $_, ' ' if $! != {ENOSYS} }} {typing}"
    );
    in_each_jail(|world| assert_eq!(printed(&perl(&world, &code)), format!("ran\n{ENOSYS}")));
}

#[test]
fn it_inherits_no_descriptor_of_the_hosts() {
    in_each_jail(|world| {
        perl(&world, r#"for (3..64) { open my $f, "<&=", $_ or next; print "has $_" }"#);
        world.write("event.json", world.complete(&world.edit("src/a.txt")));
        let report = world.natively(&format!("'{HOOKCELL}' run --json <event.json 9<.env"));
        assert_eq!(lines(&serde_json::from_str(&report).unwrap()), ["ran"]);
    });
}

#[test]
fn nothing_outlives_its_hook() {
    in_each_jail(|world| {
        let hook = perl(
            &world,
            "use POSIX; fork and exit; setsid; setpgrp; fork and exit; close STDOUT; close STDERR; sleep 600",
        );
        assert_eq!(hook["exit_code"], 0);
        eventually(|| processes(&world).is_empty());
    });
}

#[test]
fn nothing_outlives_its_host() {
    in_each_jail(|world| {
        perl(&world, "");
        world.write("hook.pl", "use POSIX; $SIG{$_} = 'IGNORE' for keys %SIG; POSIX::close($_) for 0..1024; fork; setsid; fork; sleep 600");
        let mut host = world.spawn(&["run"]);
        host.stdin.take().unwrap().write_all(world.complete(&world.edit("src/a.txt")).as_bytes()).unwrap();
        eventually(|| processes(&world).split(|byte| *byte == b'\n').count() > 4);
        host.kill().and_then(|()| host.wait()).unwrap();
        eventually(|| processes(&world).is_empty());
    });
}

#[test]
fn time_output_and_processes_are_bounded() {
    in_each_jail(|world| {
        let modest = perl(&world, r#"for (1..20) { fork or exit } 1 while wait > 0; print STDERR "x" x 1e6"#);
        assert_has(&modest, json!({"exit_code": 0, "denied": []}));
        let denied = |code: &str| {
            world.write("hook.pl", code);
            world.run(&world.edit("src/a.txt"))["hooks"][0]["denied"].take()
        };
        assert_mentions(&denied(r#"print "x" x 1e6 while 1"#), &["more than 16384 KiB of output"]);
        assert_mentions(&denied("for (1..600) { fork or last } sleep 600"), &["more than 512 processes"]);

        world.write("hook.pl", "1 while 1");
        world.repo(hooks("PostToolUse", [merged(sh(LINE), json!({"timeout": 2}))]));
        assert_eq!(column(&world.run(&world.edit("src/a.txt")), "status"), json!(["cancelled"]));
        eventually(|| processes(&world).is_empty());
    });
}

#[test]
fn the_size_of_a_file_and_the_number_of_programs_are_bounded() {
    let world = World::new().with_runtimes();
    let grow = r#"$SIG{XFSZ} = "IGNORE"; open F, ">", "$ENV{TMPDIR}/hollow"; print truncate(F, $_ << 30) ? "ok " : "no " for 1, 9"#;
    assert_eq!(printed(&perl(&world, grow)), "ran\nok no ");

    let starts = |count| {
        let hook = sandboxed(sh(&format!("for _ in $(seq {count}); do perl -e 1; done")));
        let hook = merged(granted(hook, json!({"jail": true})), json!({"limits": {"requests": 1}}));
        world.try_hooks(&bash("ls"), [hook])["hooks"][0]["refusals"].take()
    };
    assert_eq!((starts(16), &starts(17)[0]["kind"]), (json!([]), &json!("limit")));
}

#[test]
fn memory_is_bounded_for_all_its_processes_together() {
    let world = World::new().with_runtimes();
    let take =
        |count| format!("for (2..{count}) {{ fork or last }} my $kept = 'x'; $kept x= 600 << 20; sleep");
    assert_has(&perl(&world, &format!("{} 1", take(1))), json!({"exit_code": 0, "denied": []}));
    world.write("hook.pl", take(8));
    assert_mentions(&world.run(&world.edit("src/a.txt"))["warnings"], &["more than 4096 MiB of memory"]);
}

#[test]
fn it_loads_no_code_that_another_hook_wrote() {
    in_each_jail(|world| {
        world.write("lib.pl", "print 'real '");
        world.write("lib.sh", "echo real");
        world.script("line.sh", "#!/bin/bash\necho real");
        world.write("linked.sh", "echo real");
        world.write("other.sh", "echo planted");
        let plant = r#"echo 'print "planted"' | tee lib.pl > new.pl; echo 'echo planted' | tee lib.sh > new.sh
            echo '#!/bin/echo planted' > line.sh; rm linked.sh; ln -s other.sh linked.sh"#;
        let settings = json!({"hooks": {
            "Stop": [{"hooks": [sh(plant)]}],
            "PreToolUse": [{"hooks": [sh("perl lib.pl; perl new.pl; bash lib.sh; bash new.sh; ./line.sh; bash linked.sh")]}],
        }});
        world.repo(settings).approve(&["project:PreToolUse:1", "--jailed"]);
        world.run(&sample("Stop"));
        assert_eq!(lines(&world.run(&bash("ls"))), ["real real", "real", "real"]);
    });
}

#[test]
fn a_typed_hook_has_the_same_jail() {
    in_each_jail(|world| {
        world.write("a.txt", "open");
        world.repo(hooks("PreToolUse", [probe(&["run", "cat|a.txt", "run", "cat|../home/notes"])]));
        assert_eq!(lines(&world.run(&bash("ls"))), ["error"; 2]);
        world.approve(&["--all", "--jailed"]);
        let report = world.run(&bash("ls"));
        assert!(lines(&report)[0] == "ok 0 open" && lines(&report)[1].starts_with("ok 1"), "{report}");
    });
}
