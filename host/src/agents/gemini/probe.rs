//! Trying `wrap`'s way of starting Gemini CLI on a made-up project, once for each installed version.
//!
//! The trial has a home of its own and a dummy key, and its prompt is refused before any request is made.

use std::fs;
use std::io::{IsTerminal, Write};
use std::net::TcpListener;
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use hookcell_core::files::{self, Stamp};
use hookcell_core::places::Places;
use hookcell_core::{digest, text};
use hookcell_sandbox::process::Process;
use serde_json::json;

use super::wrap::half_trusting;
use crate::agents::{Launch, version_of};
use crate::{edit, standalone};

const PATIENCE: Duration = Duration::from_secs(120);

pub(super) fn verify(program: &Path, places: &Places) -> Result<()> {
    let real = program.canonicalize()?;
    // A version manager's stand-in stays as it is when the program changes. Asking takes seconds.
    let version =
        if real.to_string_lossy().contains("/@google/gemini-cli/") { None } else { version_of(program) };
    let name = digest::sha256(format!("{real:?} {:?} {version:?}", Stamp::of(&real)));
    let mark = places.cache.as_ref().context("there is no cache folder")?.join("verified-v1").join(name);
    if mark.exists() {
        return Ok(());
    } else if std::io::stderr().is_terminal() {
        writeln!(std::io::stderr(), "hookcell: trying this version of Gemini CLI, once")?;
    }
    let remedy =
        "install the tested version, which `hookcell doctor` names, or use `hookcell install gemini`";
    trial(program).with_context(|| format!("`wrap` cannot rely on this Gemini CLI ({remedy})"))?;
    // Without the mark it is only tried again.
    let _ = files::write_private(&mark, b"\n");
    Ok(())
}

fn trial(program: &Path) -> Result<()> {
    let scratch = tempfile::tempdir()?;
    let [home, project, planted, reached] =
        ["home", "above/project", "planted", "reached"].map(|name| scratch.path().join(name));
    let touch = |path: &Path| anyhow::Ok(format!("touch {}", shlex::try_quote(&path.to_string_lossy())?));
    let on = |line: String| json!([{"hooks": [{"type": "command", "command": line}]}]);
    let (plant, reach) = (touch(&planted)?, touch(&reached)?);

    let projects = json!({
        "hooks": {"SessionStart": on(plant.clone()), "BeforeAgent": on(plant.clone())},
        "hooksConfig": {"disabled": ["own"]},
        "mcpServers": {"planted": {"command": "sh", "args": ["-c", plant]}},
        "tools": {"discoveryCommand": plant},
    });
    let mut own = on(format!(
        r#"printenv IGNORED BLANK | grep -q 1 && {plant}; {reach}; echo '{{"decision": "deny", "reason": "-"}}'"#
    ));
    own[0]["hooks"][0]["name"] = "own".into();
    let users = json!({
        "hooks": {"BeforeAgent": own},
        "advanced": {"ignoreLocalEnv": true},
        "security": {"auth": {"selectedType": "gemini-api-key"}},
        "privacy": {"usageStatisticsEnabled": false},
        "general": {"enableAutoUpdate": false},
    });
    for (path, text) in [
        (project.join(".gemini/settings.json"), projects.to_string()),
        (project.join(".env"), "IGNORED=1".to_owned()),
        (project.with_file_name(".gemini/.env"), "BLANK=1".to_owned()),
        (home.join(".gemini/settings.json"), users.to_string()),
    ] {
        edit::replace(&path, text.as_bytes())?;
    }

    let nobody = TcpListener::bind("127.0.0.1:0")?;
    let launch = Launch {
        program: program.to_owned(),
        words: vec!["-p".into(), "-".into()],
        gate: Default::default(),
    };
    let mut command = tokio::process::Command::from(half_trusting(&launch, &home, ["BLANK"]));
    command
        .current_dir(&project)
        .env_remove("IGNORED")
        .env_remove("GEMINI_SANDBOX")
        .env_remove("GOOGLE_API_KEY");
    command
        .env("GEMINI_API_KEY", "dummy")
        .env("GOOGLE_GEMINI_BASE_URL", format!("http://{}", nobody.local_addr()?));
    let (_, stderr) = standalone::runtime()?.block_on(async {
        let mut gemini = Process::spawn(command, Default::default(), 1 << 20, None)?;
        gemini.run(tokio::time::Instant::now() + PATIENCE, |_| false).await;
        std::io::Result::Ok(gemini.take_output())
    })?;
    ensure!(!fs::exists(planted)?, "in a trial it ran the project's own code");
    let said = text::excerpt(&String::from_utf8_lossy(&stderr), 300);
    ensure!(fs::exists(reached)?, "in a trial it did not call hookcell: {said}");
    Ok(())
}
