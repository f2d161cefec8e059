//! Proves one record, making good what the machine code does not say about calls.
//!
//! After a call that never returns, compilers lay out an unrelated block. Mostly the callee is
//! known: by its code, or as a library function. Where it is not, and the proof fails, it is tried
//! again without the returns that the whole file speaks against. A proof that needs any other call
//! not to return is undecided.

use crate::assembly::prove_bounds;
use crate::canary::Guard;
use crate::map::Region;
use crate::parts::is_name_of_part;
use crate::pointers::{Pointers, Routines};
use crate::processor::Processor;
use crate::returns::{Assumptions, Paths};
use crate::rules::{Fault, Rule};
use crate::surroundings::Surroundings;
use hauberk_code::{Callee, Function, callee};
use hauberk_elf::Record;
use hauberk_isa::Flow;
use std::collections::HashSet;
use std::marker::PhantomData;
use std::ops::Range;
use std::sync::OnceLock;

pub struct Proof {
    /// The function's code beyond what its record names.
    pub further_parts: Vec<Range<u64>>,
    /// Whether some check goes on after a violation, or why the claim does not hold.
    pub recovers: Result<bool, Fault>,
}

pub struct Prover<'a, 'data, I> {
    code: PhantomData<I>,
    file: Surroundings<'a, 'data>,
    evidently_never_return: OnceLock<HashSet<Callee<'data>>>,
}

impl<'a, 'data, I: Processor> Prover<'a, 'data, I> {
    pub fn new(file: Surroundings<'a, 'data>) -> Self {
        Self {
            code: PhantomData,
            file,
            evidently_never_return: OnceLock::new(),
        }
    }

    /// Proves that every way out of the function is protected as `record` claims.
    pub fn prove(&self, record: &Record) -> Proof {
        // Data among the code has no unwind entry, and may look like the target of some table.
        let has_entry =
            |code: &Range<u64>| self.file.survey.unwind.personality(code.start).is_some();
        let attempt = |split| {
            let fits = |part: &_| split && has_entry(part) == has_entry(&record.code);
            let body = self.file.function::<I>(&record.code, &[], fits);
            Proof {
                further_parts: body
                    .as_ref()
                    .map_or(Vec::new(), |it| it.parts[1..].to_vec()),
                recovers: body.and_then(|body| self.prove_body(&body, record)),
            }
        };
        let proof = attempt(!record.is_assembly());
        if proof.recovers.is_err() && !proof.further_parts.is_empty() {
            // What looked like a part may be a nameless function, reached by a tail call.
            let whole = attempt(false);
            if whole.recovers.is_ok() {
                return whole;
            }
        }
        proof
    }

    /// The further parts that are known as such without a proof, by their names or their frames.
    pub fn evident_parts(&self, record: &Record) -> Vec<Range<u64>> {
        let body = self.body_with(&record.code, &[]);
        body.map_or(Vec::new(), |it| it.parts[1..].to_vec())
    }

    /// Proves that every way out of a function, which lies in `parts`, checks its canary or cookie.
    pub fn prove_guard(&self, region: &Region, parts: &[Range<u64>]) -> Result<bool, Fault> {
        let body = self.body_with(&region.code, parts)?;
        // Only the compiler's own code is held to a proof of each call that seems not to return.
        let never_returns = |callee: Callee| {
            region.record().is_none() || self.evidently_never_return().contains(&callee)
        };
        let attempt = |all_return| Guard::prove(&self.file, &body, &never_returns, all_return);
        attempt(false).or_else(|fault| match fault.rule {
            // It does not matter, if the paths that follow such calls are sound too.
            Rule::CallMayReturn => attempt(true).or(Err(fault)),
            _ => Err(fault),
        })
    }

    /// Proves that no code pointer of a function, which lies in `parts`, can be changed in memory.
    pub fn prove_pointers(
        &self,
        routines: &Routines,
        record: &Record,
        parts: &[Range<u64>],
        is_anothers: &dyn Fn(u64) -> bool,
    ) -> Result<bool, Fault> {
        let body = self.body_with(&record.code, parts)?;
        self.whichever_return(
            |never_returns| {
                Pointers::prove(
                    &self.file,
                    routines,
                    &body,
                    record,
                    is_anothers,
                    never_returns,
                )
            },
            |_| None,
        )
    }

    fn body_with(&self, code: &Range<u64>, parts: &[Range<u64>]) -> Result<Function<I>, Fault> {
        let unwind = self.file.survey.unwind;
        let is_sure = |part: &Range<u64>| {
            parts.contains(part)
                || self
                    .file
                    .map
                    .name_at(part.start)
                    .is_some_and(is_name_of_part)
                || unwind.begins_in_frame(part.start)
        };
        self.file.function(code, parts, is_sure)
    }

    fn prove_body(&self, body: &Function<I>, record: &Record) -> Result<bool, Fault> {
        if record.is_assembly() {
            prove_bounds(self.file.map, body)?;
        }
        let attempt = |never_returns: &dyn Fn(Callee) -> bool, callees_pop| {
            let assumptions = Assumptions {
                never_returns,
                callees_pop,
            };
            Paths::prove(&self.file, body, record, assumptions)
        };
        self.whichever_return(
            |never_returns| attempt(never_returns, false),
            |never_returns| attempt(never_returns, true).ok(),
        )
    }

    /// Makes the `attempt` with fewer and fewer calls that return. Before it supposes more than is
    /// evident, it takes the `last_resort`.
    fn whichever_return(
        &self,
        attempt: impl Fn(&dyn Fn(Callee) -> bool) -> Result<bool, Fault>,
        last_resort: impl Fn(&dyn Fn(Callee) -> bool) -> Option<bool>,
    ) -> Result<bool, Fault> {
        let evident = |callee: Callee| self.evidently_never_return().contains(&callee);
        attempt(&|_| false)
            .or_else(|_| attempt(&evident))
            .or_else(|fault| last_resort(&evident).ok_or(fault))
            .map_err(|fault| match attempt(&|_| true) {
                Ok(_) => Rule::CallMayReturn.at(fault.address),
                Err(_) => fault,
            })
    }

    /// The callees that end some function, and that nowhere have code of their own to return to.
    fn evidently_never_return(&self) -> &HashSet<Callee<'data>> {
        self.evidently_never_return.get_or_init(|| {
            let mut last = HashSet::new();
            let mut returning = HashSet::from([Callee::Unknown]);
            let records = self.file.map.regions().iter().filter_map(Region::record);
            for body in
                records.filter_map(|it| self.file.function::<I>(&it.code, &[], |_| false).ok())
            {
                let all = body.instructions.iter().enumerate();
                for (index, call) in all.filter(|(_, call)| call.is_call()) {
                    let callee = callee(self.file.image, call);
                    match body.sequel(index) {
                        None => _ = last.insert(callee),
                        Some(next) if body.is_target(next.address()) => {}
                        Some(next) if matches!(next.flow(), Flow::Breakpoint | Flow::Trap) => {}
                        Some(_) => _ = returning.insert(callee),
                    }
                }
            }
            &last - &returning
        })
    }
}
