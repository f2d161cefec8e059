//! The tools that several steps need.

pub use hauberk_recipe::tools::{Tool, require};
use hauberk_versions as versions;

pub const CLANG: Tool = Tool(versions::CLANG, versions::CLANG);
pub const LLD: Tool = Tool(versions::LLD, versions::LLD_PACKAGE);
pub const AR: Tool = Tool(versions::AR, versions::LLVM_PACKAGE);
pub const PATCH: Tool = Tool("patch", "patch");
