//! The server's side: compiles a parcel. Its own `HAUBERK_FLAGS` and headers play no part.

use super::parcel::{Parcel, text};
use super::{LIST_FILES, check_portable, toolchain};
use crate::args::joined;
use crate::job::Job;
use crate::{planner, response, seed};
use anyhow::{Context, Result, ensure};
use hauberk_host::files;
use serde_json::json;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

/// The plugin reads these files from the real file system.
const PLUGIN_FILES: [&str; 2] = ["-hauberk-ignorelist=", "-hauberk-zero-models="];

pub fn receive(job: &Job) -> Result<()> {
    ensure!(
        !job.has(&["-S"]),
        "a distcc server makes only objects; run -S without distcc"
    );
    // distcc drops some options and leaves their values, which then look like inputs.
    let mut inputs = job.inputs().filter(|path| path.is_file());
    let parcel = inputs.find_map(|path| Parcel::decode(&fs::read(path).ok()?));
    let parcel = &parcel.context(
        "distcc sent source without Hauberk's settings; give it source that is not \
             preprocessed, do not use pump mode, and install the same Hauberk on both sides",
    )?;
    let output = std::path::absolute(job.output().context("distccd named no output")?)?;

    let banner = planner::output(Command::new(&job.clang.path).arg("--version"))?.stdout;
    let ours = toolchain(&job.install, &String::from_utf8_lossy(&banner))?;
    ensure!(
        ours == parcel.toolchain,
        "the distcc server has {ours}, but the client has {}; install the same on both",
        parcel.toolchain
    );
    check_portable(&parcel.words)?;

    let work = files::temporary_folder()?;
    let overlay = unpack(parcel, work.path()).context("cannot unpack the source")?;
    let mut words: Vec<OsString> = vec!["-cc1".into()];
    if parcel.loads_plugin {
        let plugin = job.install.plugin()?;
        words.push(joined("-fpass-plugin=", &plugin));
        words.extend(["-load".into(), plugin.into()]);
    }
    for word in &parcel.words {
        words.push(localise(word, parcel, work.path())?);
    }
    words.extend(LIST_FILES.map(OsString::from));
    words.extend(["-working-directory", &parcel.folder].map(OsString::from));
    words.extend(["-ivfsoverlay".into(), overlay.into()]);
    // A clang that is killed would leave its temporary file, but distccd removes its own.
    words.extend(["-fno-temp-file".into(), "-o".into(), output.into()]);

    let mut command = response::command(&job.clang.path, words)?;
    // The assembler's `.incbin` must not find a file of the server's by a relative name.
    let empty = files::temporary_folder_in(work.path())?;
    command.env(seed::VARIABLE, &parcel.seed);
    let done = planner::output(command.current_dir(&empty).stderr(Stdio::inherit()))?;
    ensure!(done.status.success(), "clang failed on the distcc server");
    ensure!(
        done.stdout == parcel.dependencies.as_bytes(),
        "the distcc server included other files than the client; compile this without distcc"
    );
    Ok(())
}

/// Files are stored by number, so no name in a parcel decides what is written.
fn stored(work: &Path, index: usize) -> PathBuf {
    work.join(index.to_string())
}

/// Returns the description of a virtual file system that has the parcel's files and no others.
fn unpack(parcel: &Parcel, work: &Path) -> Result<PathBuf> {
    let mut roots = Vec::new();
    for (index, file) in parcel.files.iter().enumerate() {
        let path = text(stored(work, index))?;
        fs::write(&path, &file.content)?;
        let entry = |name| json!({"type": "file", "name": name, "external-contents": path});
        roots.extend(file.names.iter().map(entry));
    }
    let description = json!({
        "version": 0,
        "use-external-names": false,
        "redirecting-with": "redirect-only",
        "roots": roots,
    });
    let overlay = work.join("overlay.json");
    fs::write(&overlay, format!("{description:#}"))?;
    Ok(overlay)
}

fn localise(word: &str, parcel: &Parcel, work: &Path) -> Result<OsString> {
    for option in PLUGIN_FILES {
        if let Some(path) = word.strip_prefix(option) {
            let name = parcel.virtual_name(path)?;
            let index = parcel.files.iter().position(|it| it.names.contains(&name));
            let index = index.with_context(|| format!("the client did not send '{path}'"))?;
            return Ok(joined(option, stored(work, index)));
        }
    }
    Ok(word.into())
}
