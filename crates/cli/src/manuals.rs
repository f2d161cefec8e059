//! `hauberk manuals`: the man pages and shell completions, from the definitions of the arguments.

use crate::Outcome;
use anyhow::{Context, Result};
use clap::CommandFactory;
use clap_complete::Shell;
use clap_mangen::Man;
use hauberk_host::files;
use std::fs;
use std::path::{Path, PathBuf};

/// Where each shell looks, below a prefix's `share`.
const COMPLETIONS: [(Shell, &str); 3] = [
    (Shell::Bash, "bash-completion/completions/hauberk"),
    (Shell::Zsh, "zsh/site-functions/_hauberk"),
    (Shell::Fish, "fish/vendor_completions.d/hauberk.fish"),
];

const PERMISSIONS: u32 = 0o644;

const SEE_ALSO: &str = "\
.SH \"SEE ALSO\"
.BR hauberk (1),
.BR hauberk\\-cc (1),
and the full manual in
.I share/doc/hauberk
of the install tree.
";

#[derive(clap::Args)]
pub struct Args {
    /// The folder to write them below, such as ~/.local/share
    #[arg(value_name = "DIR")]
    share: PathBuf,
}

pub fn run(args: &Args) -> Result<Outcome> {
    for (shell, name) in COMPLETIONS {
        let mut script = Vec::new();
        let mut command = crate::Command::command();
        clap_complete::generate(shell, &mut command, "hauberk", &mut script);
        write(&args.share.join(name), &script)?;
    }
    let mut command = crate::Command::command().disable_help_subcommand(true);
    command.build();
    write_pages(&command, &args.share.join("man/man1"))?;
    Ok(Outcome::FINE)
}

fn write_pages(command: &clap::Command, folder: &Path) -> Result<()> {
    let man = Man::new(command.clone())
        .source(concat!("Hauberk ", env!("CARGO_PKG_VERSION")))
        .manual("Hauberk Manual");
    let mut page = Vec::new();
    man.render(&mut page)?;
    page.extend(SEE_ALSO.as_bytes());
    write(&folder.join(man.get_filename()), &page)?;
    (command.get_subcommands())
        .filter(|inner| !inner.is_hide_set())
        .try_for_each(|inner| write_pages(inner, folder))
}

fn write(path: &Path, content: &[u8]) -> Result<()> {
    let made = fs::create_dir_all(files::folder_of(path));
    made.with_context(|| format!("cannot write '{}'", path.display()))?;
    files::write(path, content, PERMISSIONS)
}
