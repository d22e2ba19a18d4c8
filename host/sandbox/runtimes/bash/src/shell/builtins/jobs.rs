//! Jobs, signals and traps. No signal ever arrives from outside.

use std::rc::Rc;

use bstr::ByteSlice;

use super::{Call, integer};
use crate::shell::{FIRST_ID, Flow, Jump, Shell, lacking};
use crate::task::{self, Task};

/// By their numbers.
const SIGNALS: &[&str] = &[
    "EXIT", "HUP", "INT", "QUIT", "ILL", "TRAP", "ABRT", "BUS", "FPE", "KILL", "USR1", "SEGV", "USR2",
    "PIPE", "ALRM", "TERM", "STKFLT", "CHLD", "CONT", "STOP", "TSTP", "ERR", "RETURN", "DEBUG",
];
const TERM: usize = 15;
const LAST_REAL: usize = 20;

fn signal(name: &[u8]) -> Option<usize> {
    let name = name.to_ascii_uppercase();
    let by_number =
        integer(&name).and_then(|number| number.try_into().ok()).filter(|number| *number <= LAST_REAL);
    by_number.or_else(|| {
        SIGNALS.iter().position(|known| known.as_bytes() == name.strip_prefix(b"SIG").unwrap_or(&name))
    })
}

/// Held by a shell with a trap that a signal would set off. A task that is killed runs no further, which is then void.
pub struct Promise;

impl Drop for Promise {
    fn drop(&mut self) {
        crate::lacks("a feature of bash (a trap in a process that is killed)");
    }
}

impl Shell {
    pub fn keep_promise(&mut self) {
        std::mem::forget(self.promise.take());
    }
}

pub async fn trap(shell: &mut Shell, call: Call) -> Flow {
    let parsed = call.parse("p")?;
    let (code, names) = match parsed.operands {
        names if names.is_empty() || parsed.has(b'p') => return show_traps(shell, names).await,
        names @ [first, rest @ ..] if rest.is_empty() || integer(first).is_some() => (None, names),
        operands => (Some(&operands[0]).filter(|code| *code != b"-"), &operands[1..]),
    };
    for name in names {
        let signal = SIGNALS[signal(name).ok_or_else(|| call.lacking())?];
        match code {
            Some(_) if matches!(signal, "DEBUG" | "CHLD") => {
                return Err(lacking(format_args!("a trap on {signal}")));
            }
            Some(code) => Rc::make_mut(&mut shell.traps).insert(signal, code.clone().into()),
            None => Rc::make_mut(&mut shell.traps).remove(signal),
        };
        if code.is_some() && !matches!(signal, "ERR" | "RETURN") {
            shell.promise.get_or_insert_with(|| Rc::new(Promise));
        }
    }
    Ok(0)
}

async fn show_traps(shell: &Shell, names: &[Vec<u8>]) -> Flow {
    if shell.depth > 0 {
        return Err(lacking("listing traps in a subshell"));
    }
    let numbers = if names.is_empty() {
        (0..SIGNALS.len()).collect()
    } else {
        Vec::from_iter(names.iter().filter_map(|name| signal(name)))
    };
    for number in numbers {
        let Some(code) = shell.traps.get(SIGNALS[number]) else { continue };
        let prefix = if (1..=LAST_REAL).contains(&number) { "SIG" } else { "" };
        shell
            .print(format!(
                "trap -- '{}' {prefix}{}\n",
                code.replace("'", r"'\''").as_bstr(),
                SIGNALS[number]
            ))
            .await?;
    }
    Ok(0)
}

#[derive(Clone)]
pub struct Job {
    id: u32,
    task: Task,
    /// The shell whose plain `wait` covers it. A subshell can still signal it.
    parent: Option<u32>,
}

impl Shell {
    /// Starts the subshell `id`. One that is not `listed` is a process substitution.
    pub fn start_job(&mut self, id: u32, is_listed: bool, work: impl Future<Output = u8> + 'static) {
        self.jobs.retain(|job| job.parent.is_some() || job.task.code().is_none());
        self.jobs.push(Job { id, task: Task::spawn(work), parent: is_listed.then_some(self.id) });
        self.last_job = Some(id);
    }

    fn job(&self, id: &[u8]) -> Flow<Option<&Job>> {
        if id.starts_with(b"%") {
            return Err(lacking("a job's number"));
        }
        Ok(self.jobs.iter().rfind(|job| integer(id) == Some(job.id.into())))
    }

    fn listed_jobs(&self) -> impl Iterator<Item = &Job> {
        self.jobs.iter().filter(|job| job.parent == Some(self.id))
    }
}

pub async fn wait(shell: &mut Shell, call: Call) -> Flow {
    let (parsed, mut status) = (call.parse("n")?, 0);
    match (parsed.operands, parsed.has(b'n')) {
        ([], false) => {
            task::until(|| shell.listed_jobs().all(|job| job.task.code().is_some()).then_some(())).await;
            shell.jobs.retain(|job| job.task.code().is_none());
        }
        ([], true) if shell.listed_jobs().next().is_none() => status = 127,
        ([], true) => {
            let id;
            (id, status) =
                task::until(|| shell.listed_jobs().find_map(|job| Some((job.id, job.task.code()?)))).await;
            shell.jobs.retain(|job| job.id != id);
        }
        (ids, false) => {
            for id in ids {
                status = match shell.job(id)?.filter(|job| job.parent.is_none_or(|parent| parent == shell.id))
                {
                    Some(job) => job.task.wait().await,
                    None => 127,
                };
            }
        }
        _ => return Err(call.lacking()),
    }
    Ok(status)
}

pub async fn jobs(shell: &mut Shell, call: Call) -> Flow {
    let parsed = call.parse("pr")?;
    if !parsed.has(b'p') || !parsed.operands.is_empty() {
        return Err(call.lacking());
    }
    let running = shell.jobs.iter().filter(|job| job.parent.is_some() && job.task.code().is_none());
    shell.print(String::from_iter(running.map(|job| format!("{}\n", job.id)))).await
}

pub async fn disown(shell: &mut Shell, call: Call) -> Flow {
    let parsed = call.parse("ah")?;
    let last = shell.listed_jobs().last().map(|job| i64::from(job.id));
    let ids = if parsed.operands.is_empty() {
        vec![last]
    } else {
        parsed.operands.iter().map(|id| integer(id)).collect()
    };
    let mut is_found = parsed.has(b'a');
    for job in shell.jobs.iter_mut().filter(|job| parsed.has(b'a') || ids.contains(&Some(job.id.into()))) {
        job.parent.take_if(|_| !parsed.has(b'h'));
        is_found = true;
    }
    Ok((!is_found).into())
}

pub async fn kill(shell: &mut Shell, call: Call) -> Flow {
    let (number, ids) = match &call.args[1..] {
        [option, name, ids @ ..] if option == b"-s" => (signal(name), ids),
        [option, ids @ ..] if option.starts_with(b"-") => (signal(&option[1..]), ids),
        ids => (Some(TERM), ids),
    };
    let number = number.filter(|number| *number <= TERM).ok_or_else(|| call.lacking())?;
    let mut status = if ids.is_empty() { 2 } else { 0 };
    for id in ids {
        let is_own = [shell.id, shell.main_id, FIRST_ID].map(|own| Some(own.into())).contains(&integer(id));
        match shell.job(id)?.map(|job| &job.task) {
            Some(task) if task.code().is_some() => status = 1,
            Some(task) if number > 0 => task.end(128 + number as u8),
            Some(_) => {}
            None if is_own && number == 0 => {}
            // What is not made up may be a real process.
            None if number > 0 || integer(id).is_some_and(|id| id < FIRST_ID.into()) => {
                return Err(lacking("signalling a process"));
            }
            None => {
                status = shell
                    .settle(Err(Jump::Failed(format!("kill: ({}) - No such process", id.as_bstr()))))
                    .await?
            }
        }
    }
    Ok(status)
}
