//! Moves the stack and the heap of a run within a page, which is where caches and paging tell
//! addresses apart. The environment lies above the stack, so its length moves that. The heap is moved
//! by a preloaded library.

use crate::Layout;
use anyhow::{Context, Result, ensure};
use hauberk_host::files::{self, TempDir};
use hauberk_host::process::{self, Bounds};
use hauberk_recipe::cache::Cache;
use hauberk_recipe::compiler::CLANG;
use std::ffi::OsString;
use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

const PAGE: usize = 4096;
/// The alignment of stack frames and of heap blocks.
const STEP: usize = 16;
const LIBRARY: &str = "offsets.so";
const TOOL_TIME: Duration = Duration::from_secs(60);

pub type Variables = Vec<(&'static str, OsString)>;

pub struct Offsets {
    /// The folder of the library, if there are offsets.
    folder: Option<TempDir>,
    seed: u64,
}

impl Offsets {
    pub fn new(layout: Layout) -> Result<Self> {
        if layout == Layout::Fixed {
            process::fix_addresses().context("cannot turn the randomisation of addresses off")?;
        }
        let mut folder = None;
        if layout == Layout::Varied {
            // Hardened machines often allow no code in the folder for temporary files.
            let built = build_library(&std::env::temp_dir())
                .or_else(|_| build_library(&Cache::open()?.root));
            folder = Some(built.context("cannot move the heap; try --layout native")?);
        }
        let seed = fastrand::u64(..);
        Ok(Self { folder, seed })
    }

    /// The variables for one draw. All variants of a workload get the same one in a round.
    pub fn variables(&self, round: usize, workload: usize) -> Variables {
        let Some(folder) = &self.folder else {
            return Vec::new();
        };
        let draw = ((workload as u64) << 32) + round as u64;
        let mut random = fastrand::Rng::with_seed(self.seed ^ draw).fork();
        let mut offset = || STEP * random.usize(..PAGE / STEP);

        let mut preloaded = std::env::var_os("LD_PRELOAD").unwrap_or_default();
        preloaded.push(" ");
        preloaded.push(folder.path().join(LIBRARY));
        vec![
            ("LD_PRELOAD", preloaded),
            ("HAUBERK_STACK_OFFSET", "x".repeat(offset()).into()),
            ("HAUBERK_HEAP_OFFSET", format!("{:04}", offset()).into()),
        ]
    }
}

fn build_library(parent: &Path) -> Result<TempDir> {
    let folder = files::temporary_folder_in(parent)?;
    fs::write(folder.path().join("offsets.c"), include_str!("offsets.c"))?;
    let mut command = Command::new(CLANG);
    command.args(["-O2", "-fPIC", "-shared", "offsets.c", "-o", LIBRARY]);
    command.current_dir(&folder).env("TMPDIR", folder.path());
    process::output(&mut command, TOOL_TIME)?;
    // A workload may change its user.
    let library = folder.path().join(LIBRARY);
    for path in [folder.path(), &library] {
        fs::set_permissions(path, Permissions::from_mode(0o755))?;
    }
    // The loader only warns about a library that it cannot load.
    let mut command = process::shell(&format!("grep -q /{LIBRARY} /proc/self/maps"));
    let finished = process::run(command.env("LD_PRELOAD", library), Bounds::time(TOOL_TIME))?;
    let log = finished.log();
    ensure!(finished.succeeded(), "its library is not loaded{log}");
    Ok(folder)
}
