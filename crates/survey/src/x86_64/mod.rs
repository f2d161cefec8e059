//! How Linux tells of shadow stacks on x86-64.

use hauberk_host::maps;
use std::io;

/// A machine of another kind says nothing against the one that will run a file.
pub fn machine_has_shadow_stacks() -> bool {
    use io::BufRead;
    if !cfg!(target_arch = "x86_64") {
        return true;
    }
    let processors = std::fs::File::open("/proc/cpuinfo").map(io::BufReader::new);
    let mut lines = processors
        .into_iter()
        .flat_map(|it| it.lines().map_while(Result::ok));
    let flags = lines.find(|line| line.starts_with("flags"));
    flags.is_some_and(|flags| flags.split(' ').any(|flag| flag == "user_shstk"))
}

pub fn has_shadow_stack(process: u32) -> bool {
    let features = maps::status(process, "x86_Thread_features");
    features.is_some_and(|all| all.split(' ').any(|it| it == "shstk"))
}
