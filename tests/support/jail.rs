//! Worlds for the jail and for git.

use std::process::Command;

use super::{Value, World, hooks, json, merged, sh, tool};

/// What the secret files of [`World::with_secrets`] hold.
pub const SECRET: &str = "hunter2";

/// Runs `test` on a thread where a system call fails, as it then does in every program that the thread starts.
#[cfg(target_os = "linux")]
pub fn without(call: nix::libc::c_long, errno: nix::errno::Errno, test: impl FnOnce() + Send) {
    use seccompiler::{BpfProgram, SeccompAction, SeccompFilter};
    let (refusal, arch) = (SeccompAction::Errno(errno as u32), std::env::consts::ARCH.try_into().unwrap());
    let filter =
        SeccompFilter::new([(call, Vec::new())].into(), SeccompAction::Allow, refusal, arch).unwrap();
    let filter = BpfProgram::try_from(filter).unwrap();
    std::thread::scope(|scope| {
        scope.spawn(|| {
            seccompiler::apply_filter(&filter).unwrap();
            test();
        });
    });
}

/// Runs a test in the jail as this system has it, and again with user namespaces forbidden.
pub fn in_each_jail(test: impl Fn(World) + Sync) {
    let world = || World::named("my prój").with_runtimes().with_secrets();
    test(world());
    #[cfg(target_os = "linux")]
    {
        println!("without user namespaces");
        let world = world();
        without(nix::libc::SYS_unshare, nix::errno::Errno::EPERM, || test(world));
    }
}

impl World {
    pub fn with_secrets(self) -> Self {
        for path in
            [".env", "deep/er/.env.local", "keys/.ssh/known", "../home/.aws/credentials", "../home/notes"]
        {
            self.write(path, SECRET);
        }
        self.with_env("API_TOKEN", SECRET)
    }

    /// The real git, which must succeed. Returns what it printed.
    #[track_caller]
    pub fn git(&self, args: &str) -> String {
        let who = "-c user.name=test -c user.email=test@example.com -c init.defaultBranch=main";
        self.natively(&format!("git {who} -c protocol.file.allow=always {args}"))
    }

    /// Commits every file but the secret ones.
    pub fn commit(&self) {
        self.git("init -q");
        self.write(".git/info/exclude", ".env\n.env.local\n.ssh\n");
        self.git("add -A");
        self.git("commit -qm change");
    }

    /// What a line prints in the real bash, where it must succeed.
    #[track_caller]
    pub fn natively(&self, line: &str) -> String {
        let mut bash = Command::new("bash");
        let output =
            bash.args(["-c", line]).env_clear().envs(&self.env).current_dir(&self.project).output().unwrap();
        assert!(output.status.success(), "{line}: {output:?}");
        String::from_utf8(output.stdout).unwrap()
    }

    /// The event that follows a successful write to a file.
    pub fn edit(&self, path: &str) -> Value {
        let event = tool("Write", json!({"file_path": self.project.join(path)}));
        merged(event, json!({"hook_event_name": "PostToolUse", "tool_response": {"success": true}}))
    }

    /// The entry in the report of the project's one hook, which has the jail by the user's standing choice.
    pub fn jailed(&self, line: &str, event: &Value) -> Value {
        self.user(json!({"autoJail": true}));
        self.repo(hooks(event["hook_event_name"].as_str().unwrap(), [sh(line)]));
        self.run(event)["hooks"][0].take()
    }
}

/// What a hook printed, from its entry in a report.
#[track_caller]
pub fn printed(hook: &Value) -> &str {
    hook["stdout"].as_str().unwrap_or_else(|| panic!("{hook}"))
}
