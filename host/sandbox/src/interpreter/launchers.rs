//! Package managers that only find an interpreter and start it. Nothing is fetched, so a script that needs a package is told so.

/// One way to say "run this". An option that is not listed may change the result, and leaves the command to the real launcher.
struct Launcher {
    names: &'static [&'static str],
    /// One of these comes before the program. With `""`, none has to.
    verbs: &'static [&'static str],
    /// Options that change nothing here: those that stand alone, and those that take a value.
    flags: &'static [&'static str],
    values: &'static [&'static str],
    /// Options whose value is the folder to run in.
    folders: &'static [&'static str],
    /// Whether it gives a file that ends in `.py` to Python.
    runs_python: bool,
}

const PLAIN: Launcher = Launcher {
    names: &[],
    verbs: &["run"],
    flags: &["-q", "--quiet"],
    values: &[],
    folders: &[],
    runs_python: false,
};

#[rustfmt::skip]
const NPX: Launcher = Launcher {
    names: &["npx", "pnpx", "bunx"],
    verbs: &[""],
    flags: &[
        "-y", "--yes", "--no", "--no-install", "-q", "--quiet", "-s", "--silent", "--offline", "--prefer-offline",
        "--prefer-online", "--ignore-existing", "--ignore-scripts", "--no-update-notifier", "--bun",
    ],
    values: &["-p", "--package", "--prefix", "--loglevel", "--cache"],
    ..PLAIN
};

#[rustfmt::skip]
const LAUNCHERS: &[Launcher] = &[
    Launcher {
        names: &["uv"],
        flags: &[
            "-q", "-qq", "--quiet", "-s", "--script", "-m", "--module", "--active", "--all-extras", "--all-groups",
            "--all-packages", "--dev", "--exact", "--frozen", "--isolated", "--locked", "--managed-python", "-n",
            "--native-tls", "--no-active", "--no-build", "--no-cache", "--no-config", "--no-default-groups", "--no-dev",
            "--no-editable", "--no-env-file", "--no-managed-python", "--no-progress", "--no-project",
            "--no-python-downloads", "--no-sources", "--no-sync", "--no-workspace", "--offline", "--only-dev",
            "--preview", "--refresh",
        ],
        values: &[
            "-w", "--with", "--with-editable", "--with-requirements", "-p", "--python", "--python-preference",
            "--project", "--extra", "--group", "--no-group", "--only-group", "--package", "--cache-dir", "--color",
            "--config-file", "--index", "--index-url", "--default-index", "--extra-index-url", "--exclude-newer",
            "--link-mode", "--prerelease",
        ],
        folders: &["--directory"],
        runs_python: true,
        ..PLAIN
    },
    Launcher { names: &["poetry"], flags: &["-q", "--quiet", "-n", "--no-interaction"], values: &["-P", "--project"], ..PLAIN },
    Launcher { names: &["pdm", "pipx"], runs_python: true, ..PLAIN },
    // pipenv is not among them, since it loads `.env`.
    Launcher { names: &["hatch", "rye", "volta"], ..PLAIN },
    Launcher { names: &["pyenv", "asdf"], verbs: &["exec"], ..PLAIN },
    Launcher { names: &["uvx"], verbs: &[""], values: &["--with", "-p", "--python"], ..PLAIN },
    NPX,
    Launcher { names: &["npm"], verbs: &["exec", "x"], ..NPX },
    Launcher { names: &["bun"], verbs: &["x"], ..NPX },
    Launcher { names: &["pnpm"], verbs: &["exec", "dlx", ""], values: &["--package"], folders: &["-C", "--dir"], ..NPX },
    Launcher { names: &["yarn"], verbs: &["exec", "dlx", "run", ""], values: &["-p", "--package"], folders: &["--cwd"], ..NPX },
];

/// What a launcher starts.
pub(super) struct Launched {
    pub argv: Vec<String>,
    pub folder: Option<String>,
}

/// The options that come before the program.
#[derive(Default)]
struct Options<'a> {
    flags: Vec<&'a str>,
    folder: Option<&'a str>,
    have_ended: bool,
}

/// Whether this is a launcher that an `exec` grant runs natively. The first release stood in for the others in any case.
pub fn yields_to_exec(name: &str) -> bool {
    !matches!(name, "uv" | "npx" | "bunx" | "bun")
        && LAUNCHERS.iter().any(|launcher| launcher.names.contains(&name))
}

pub(super) fn launched(name: &str, args: &[String]) -> Option<Launched> {
    let launcher = LAUNCHERS.iter().find(|launcher| launcher.names.contains(&name))?;
    let mut options = Options::default();
    let mut rest = launcher.skip_options(args, &mut options)?;
    if launcher.verbs.contains(&rest.first()?.as_str()) {
        rest = launcher.skip_options(&rest[1..], &mut options)?;
    } else if !launcher.verbs.contains(&"") {
        return None;
    }

    let mut argv = rest.to_vec();
    if name == "npm" && !options.have_ended {
        // npm takes every option for its own, wherever that stands, up to a `--`.
        match argv.iter().position(|word| word.starts_with('-')) {
            Some(index) if argv[index] == "--" => drop(argv.remove(index)),
            Some(_) => return None,
            None => {}
        }
    }
    let has =
        |flags: [&str; 2]| launcher.runs_python && flags.iter().any(|flag| options.flags.contains(flag));
    let program = argv.first_mut()?;
    if has(["-m", "--module"]) {
        argv.splice(..0, ["python3", "-m"].map(String::from));
    } else if has(["-s", "--script"])
        || (launcher.runs_python && (program.ends_with(".py") || program == "-"))
    {
        argv.insert(0, "python3".to_owned());
    } else if let Some(version) = program.find('@').filter(|at| *at > 0 && !program.contains('/')) {
        program.truncate(version);
    }
    Some(Launched { argv, folder: options.folder.map(str::to_owned) })
}

impl Launcher {
    fn skip_options<'a>(&self, mut words: &'a [String], seen: &mut Options<'a>) -> Option<&'a [String]> {
        while let [word, rest @ ..] = words
            && word.starts_with('-')
            && word != "-"
            && !seen.have_ended
        {
            words = rest;
            let (name, attached) =
                word.split_once('=').map_or((&**word, None), |(name, value)| (name, Some(value)));
            if name == "--" {
                seen.have_ended = true;
            } else if self.flags.contains(&name) {
                seen.flags.push(name);
            } else if self.values.contains(&name) || self.folders.contains(&name) {
                let value = attached.or_else(|| words.split_off_first().map(String::as_str))?;
                seen.folder = self.folders.contains(&name).then_some(value).or(seen.folder);
            } else {
                return None;
            }
        }
        Some(words)
    }
}
