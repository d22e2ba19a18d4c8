//! What the host keeps for a guest during one call.

use std::sync::Arc;

use wasmtime::component::ResourceTable;
use wasmtime_wasi::p2::bindings::cli::exit;
use wasmtime_wasi::{I32Exit, WasiCtx, WasiCtxBuilder, WasiCtxView, WasiView};

use super::Cell;
use super::filesystem::LastStat;
use super::limiter::Limiter;
use super::script::Process;
use crate::programs::{Errand, Errands, NotRun, Output};
use crate::refusals::Refusals;
use crate::view::Filesystem;
use hookcell_core::grant::Limit;
use hookcell_core::protocol::Event;

/// WASI 0.2 reduces every non-zero exit to "failure". It counts as a block,
/// since a guard that meant to block must not fail open.
pub(super) const PLAIN_FAILURE: i32 = 2;

pub(super) struct ComponentState {
    pub wasi: WasiCtx,
    pub table: ResourceTable,
    pub limiter: Limiter,
    pub event: Event,
    pub cell: Arc<Cell>,
    pub refusals: Refusals,
    pub files: Filesystem,
    pub last_stat: LastStat,
    #[cfg(feature = "net")]
    pub http: super::http::Http,
    pub errands: Arc<Errands>,
    /// If this is an interpreter.
    pub process: Option<Process>,
}

impl ComponentState {
    pub fn new(
        mut wasi: WasiCtxBuilder,
        limiter: Limiter,
        cell: &Arc<Cell>,
        event: &Event,
        files: Filesystem,
        errands: &Arc<Errands>,
    ) -> Self {
        let mut table = ResourceTable::new();
        table.set_max_capacity(cell.grant.limits.count(Limit::Handles));
        let refusals = &files.refusals.clone();
        Self {
            wasi: wasi.initial_cwd(files.cwd.to_string_lossy()).build(),
            table,
            limiter,
            event: event.clone(),
            cell: cell.clone(),
            refusals: refusals.clone(),
            files,
            last_stat: LastStat::default(),
            #[cfg(feature = "net")]
            http: super::http::Http::new(cell, refusals, errands),
            errands: errands.clone(),
            process: None,
        }
    }

    pub async fn run_program(&mut self, errand: Errand) -> Result<Output, NotRun> {
        let files = self.files.clone();
        self.cell.programs.run(errand, &self.cell.grant, files, &self.errands).await
    }
}

impl AsMut<Limiter> for ComponentState {
    fn as_mut(&mut self) -> &mut Limiter {
        &mut self.limiter
    }
}

impl WasiView for ComponentState {
    fn ctx(&mut self) -> WasiCtxView<'_> {
        WasiCtxView { ctx: &mut self.wasi, table: &mut self.table }
    }
}

impl exit::Host for ComponentState {
    fn exit(&mut self, status: Result<(), ()>) -> wasmtime::Result<()> {
        Err(I32Exit(status.map_or(PLAIN_FAILURE, |()| 0)).into())
    }

    fn exit_with_code(&mut self, code: u8) -> wasmtime::Result<()> {
        Err(I32Exit(code.into()).into())
    }
}
