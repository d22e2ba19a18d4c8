//! `HostBuilder`, and what each of its options does to a host.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::Duration;

use hookcell::{
    AuditEntry, AuditedHook, BuildError, Decision, Duty, Folders, Host, HostBuilder, Runtime, RuntimeError,
    Scope, Status, Trust,
};

use super::sendable;
use crate::frozen::world::*;

async fn reason(world: &World, host: &Host) -> Option<String> {
    host.dispatch(world.event(&bash("ls"))).await.reason().map(str::to_owned)
}

#[test]
fn the_builder_keeps_its_signatures() {
    fn generic(
        [project, compiler]: [impl Into<PathBuf>; 2],
        path: impl AsRef<Path> + Copy,
        env: impl IntoIterator<Item = (impl Into<OsString>, impl Into<OsString>)>,
    ) -> HostBuilder {
        let builder = Host::builder(project, Trust::Trusted).compiler(compiler).env(env);
        builder.settings_file(path).plugin_dir(path).managed_dir(path).bundled_runtimes(path)
    }
    drop(generic(["a", "b"], "c", [("D", "e")]));
    type B = HostBuilder;
    let _: [fn(B, bool) -> B; 4] = [B::discover, B::share_sessions, B::one_shot, B::audit];
    let _: fn(B, Value) -> B = B::settings;
    let _: fn(B, Duty) -> B = B::duty;
    let _: fn(B, fn(&Value) -> bool) -> B = B::filter;
    let _: fn(B, &Host) -> B = B::share_sandbox;
    let _: fn(B, Duration, u32) -> B = B::compile_limits;
    let _: fn(B, Option<Duration>) -> B = B::live_reload;
    let _: fn(B, Duration) -> B = B::agent_timeout;
    let _: fn(B) -> Result<Host, BuildError> = B::build;
    // Not called, since it would make this program every other test's compiler.
    let _: fn() = hookcell::compiler_main;
}

#[test]
fn a_project_that_is_no_folder_is_the_one_error() {
    let world = World::new();
    let absent = world.root.join("absent");
    let built = Host::builder(&absent, Trust::Untrusted).env(&world.env).build();
    let Err(BuildError::Project { path, cause, .. }) = built else { panic!("{built:?}") };
    let (path, cause): (PathBuf, std::io::Error) = (path, cause);
    assert_eq!((path, cause.kind()), (absent, std::io::ErrorKind::NotFound));
}

#[test]
fn a_host_names_its_project_and_its_folders() {
    let _: fn(&Host) -> &Path = Host::project;
    let _: fn(&Host) -> Folders = Host::folders;
    fields!(Folders {
        claude: Option<PathBuf>, config: Option<PathBuf>, data: Option<PathBuf>, cache: Option<PathBuf>,
    });
    let mut world = World::new();
    world.env.remove("XDG_CACHE_HOME");
    let host = world.host();
    let Folders { claude, config, data, cache, .. } = host.folders();
    let expected = [".claude", ".config/hookcell", ".local/share/hookcell", ".cache/hookcell"];
    assert_eq!([claude, config, data, cache], expected.map(|name| Some(world.root.join("home").join(name))));
    assert_eq!(host.project(), world.project);
}

#[tokio::test]
async fn hooks_come_from_every_source_in_configuration_order() {
    let world = World::new();
    let hook = |name: &str| hooks("PreToolUse", [sh(&format!("true {name}"))]);
    world.write_json("managed/managed-settings.json", hook("managed"));
    world.write_json(USER_HOOKS, hook("user"));
    world.write_json(PROJECT_HOOKS, hook("project"));
    world.write_json("project/.claude/settings.local.json", hook("local"));
    world.write_json("plugin/hooks/hooks.json", hook("plugin"));
    let file = world.write_json("more.json", hook("file"));
    let scopes = async |discover| {
        let builder = world.builder(Trust::Trusted).discover(discover).settings(hook("inline"));
        let host = builder.settings_file(&file).plugin_dir(world.path("plugin")).build().unwrap();
        let outcome = host.dispatch(world.event(&bash("ls"))).await;
        assert!(outcome.hooks().iter().all(|hook| hook.status == Status::Success && !hook.sandboxed));
        Vec::from_iter(outcome.hooks().iter().map(|hook| hook.scope))
    };
    use Scope::{Local, Managed, Plugin, Project, Settings, User};
    assert_eq!(scopes(true).await, [Managed, User, Project, Local, Settings, Settings, Plugin]);
    assert_eq!(scopes(false).await, [Settings, Settings, Plugin]);
}

#[tokio::test]
async fn a_duty_or_a_filter_decides_which_hooks_run() {
    const BRIDGE: &str = Duty::BRIDGE;
    assert_eq!((Duty::default(), BRIDGE), (Duty::All, " run --bridge claude "));
    let world = World::new();
    world.write_json(CLAUDE_SETTINGS, hooks("PreToolUse", [refuses("AGENTS")]));
    world.write_json(USER_HOOKS, hooks("PreToolUse", [refuses("OWN")]));
    world.write_json("project/.claude/settings.json", hooks("PreToolUse", [refuses("PROJECTS")]));
    let heard = async |builder: HostBuilder| {
        let reason = reason(&world, &builder.build().unwrap()).await.unwrap();
        ["AGENTS", "OWN", "PROJECTS"].map(|word| reason.contains(word))
    };
    let builder = || world.builder(Trust::Trusted);
    assert_eq!(heard(builder().duty(Duty::All)).await, [true, true, true]);
    assert_eq!(heard(builder().duty(Duty::BesideClaude)).await, [false, true, false]);
    assert_eq!(heard(builder().duty(Duty::BesideWrappedClaude)).await, [false, true, true]);
    assert_eq!(heard(builder().filter(|hook| *hook != refuses("OWN"))).await, [true, false, true]);
}

#[tokio::test]
async fn a_host_reloads_by_itself_or_when_told() {
    let _: fn(&Host) = Host::reload;
    let world = World::new();
    let [live, fixed] = [Some(Duration::ZERO), None]
        .map(|interval| world.builder(Trust::Untrusted).live_reload(interval).build().unwrap());
    assert_eq!(reason(&world, &fixed).await, None);
    world.write_json(USER_HOOKS, hooks("PreToolUse", [refuses("new")]));
    tokio::time::sleep(Duration::from_millis(20)).await;
    assert_eq!(reason(&world, &live).await.unwrap(), "new");
    assert_eq!(reason(&world, &fixed).await, None);
    fixed.reload();
    assert_eq!(reason(&world, &fixed).await.unwrap(), "new");
}

#[tokio::test]
async fn one_shot_and_sharing_hosts_keep_sessions_on_disk() {
    let world = World::new();
    world.write_json(USER_HOOKS, hooks("PreToolUse", [merged(sh("true"), json!({"once": true}))]));
    let ran = async |builder: HostBuilder| {
        let outcome = builder.build().unwrap().dispatch(world.event(&bash("ls"))).await;
        outcome.hooks().iter().any(|hook| hook.exit_code.is_some())
    };
    assert!(ran(world.builder(Trust::Untrusted).one_shot(true)).await);
    assert!(!ran(world.builder(Trust::Untrusted).share_sessions(true)).await);
    assert!(ran(world.builder(Trust::Untrusted)).await);
}

#[tokio::test]
async fn an_untrusted_guest_runs_in_a_shared_sandbox_under_limits() {
    let world = World::new();
    world.write("project/.hookcell/guard.wasm", bytes_of(PREVIEW1));
    world.write_json(PROJECT_HOOKS, hooks("PreToolUse", [wasm("guard.wasm")]));
    let builder = world.builder(Trust::Untrusted).share_sandbox(&world.host());
    let builder =
        builder.compile_limits(Duration::from_secs(120), 2048).agent_timeout(Duration::from_secs(60));
    let outcome = builder.build().unwrap().dispatch(world.event(&bash("git push -f"))).await;
    assert_mentions(outcome.reason().unwrap(), "force push is not allowed");
    assert!(outcome.hooks()[0].sandboxed && !outcome.hooks()[0].trusted);
}

#[tokio::test]
async fn only_an_audited_host_writes_the_log() {
    let _: fn(&Host) -> std::io::Result<Vec<AuditEntry>> = Host::audit_log;
    fields!(AuditEntry {
        version: u32, time_ms: u64, project: String, event: String, tool: Option<String>, decision: Decision,
        hooks: Vec<AuditedHook>,
    });
    fields!(AuditedHook {
        id: String, status: Status, duration_ms: f64, denied: Vec<String>, dropped_effects: Vec<String>,
        private_writes: Vec<String>, layer: Option<String>,
    });
    let world = World::new();
    world.write_json(USER_HOOKS, hooks("PreToolUse", [refuses("no")]));
    reason(&world, &world.host()).await;
    reason(&world, &world.builder(Trust::Untrusted).audit(true).build().unwrap()).await;
    let mut log = world.host().audit_log().unwrap();
    log.retain(|entry| entry.event == "PreToolUse");
    let hook = json!({"id": "user:PreToolUse:1", "status": "blocking"});
    assert_has(
        &json!(log),
        json!([{"version": 1, "project": world.project, "tool": "Bash", "decision": "deny",
                "hooks": [hook]}]),
    );
}

#[tokio::test]
async fn runtimes_are_bundled_or_installed() {
    let _: fn(&Host, Runtime) -> Option<PathBuf> = Host::runtime_path;
    let world = World::new();
    let bundled = world.builder(Trust::Untrusted).bundled_runtimes(crate::support::installed_runtimes());
    let component =
        std::fs::read(bundled.build().unwrap().runtime_path(Runtime::JavaScript).unwrap()).unwrap();

    let host = world.host();
    let install = |bytes: Vec<u8>| {
        sendable::<Result<(), RuntimeError>>(host.install_runtime(Runtime::JavaScript, bytes))
    };
    assert!(install(b"not a component".to_vec()).await.is_err());
    assert_eq!(host.runtime_path(Runtime::JavaScript), None);
    install(component).await.unwrap();
    assert!(host.runtime_path(Runtime::JavaScript).unwrap().starts_with(&world.root));
}
