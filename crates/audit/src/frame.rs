//! How a function grows its frame, and whether it lets out an address in it.
//!
//! This follows the order of the code, not the paths through it, which suits what compilers write.

/// Reads one function, from top to bottom.
pub trait Watch<I> {
    fn new(start: u64) -> Self;
    /// `leaves` says that this is a jump that may lead out of the function.
    fn step(&mut self, step: &I, leaves: bool);
    /// Whether a call would get an object of fixed size in the frame as its first argument.
    fn passes_local_first(&self) -> bool;
    fn frame(self) -> Frame;
}

/// Each address is that of the first instruction that shows it.
#[derive(Clone, Copy, Default)]
pub struct Frame {
    /// It passes or stores the address of a local, or goes through a local by an index or a pointer.
    pub exposed: Option<u64>,
    /// It passes the address of what seems to be a parameter.
    pub exposed_parameter: Option<u64>,
    /// It grows by more than a page, or in a loop, and touches nothing on the way.
    pub leap: Option<u64>,
    /// It grows by a variable amount.
    pub variable: Option<u64>,
    /// It grows by a page, and touches that.
    pub probes: bool,
    /// It does so in a loop, or has a routine do it.
    pub probes_in_loop: bool,
    pub has_tail_call: bool,
    /// It stores a return address that came in a register.
    pub saves_return: Option<u64>,
    /// It loads that again, has the processor sign it, and has it authenticated.
    pub reloads_return: bool,
    pub signs_return: bool,
    pub authenticates_return: bool,
}

impl Frame {
    pub fn absorb(&mut self, part: Self) {
        self.exposed = self.exposed.or(part.exposed);
        self.leap = self.leap.or(part.leap);
        self.variable = self.variable.or(part.variable);
        self.probes |= part.probes;
        self.probes_in_loop |= part.probes_in_loop;
        self.has_tail_call |= part.has_tail_call;
        self.saves_return = self.saves_return.or(part.saves_return);
        self.reloads_return |= part.reloads_return;
        self.signs_return |= part.signs_return;
        self.authenticates_return |= part.authenticates_return;
    }
}
