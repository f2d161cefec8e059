//! The constants of the headers in `abi/`, which also say what they mean. `build.rs` translates them.

include!(concat!(env!("OUT_DIR"), "/headers.rs"));

impl Method {
    pub fn is_exempt(self) -> bool {
        (Self::ExemptAttribute..=Self::ExemptSpecial).contains(&self)
    }
}
