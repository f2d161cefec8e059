//! Follows the rows of the joined graphs from their roots, and remembers the way to each node.

use super::Module;
use super::roots::{self, Root};
use hauberk_elf::{Node, Row, RowKind};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::VecDeque;
use std::collections::hash_map::Entry;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum State {
    Open,
    Visible,
    Owned,
    PointedTo,
    /// A type that hardened code makes does not take this state.
    Unmade,
}

/// Why a node has a state.
#[derive(Clone, Copy)]
pub enum Cause<'a> {
    Root(Root<'a>),
    /// A row of this kind has a source in that state.
    Row(RowKind, Node, State),
    /// The same node has that state.
    Itself(State),
}

pub struct Spread<'a> {
    rows: Vec<&'a Row>,
    /// The indices of the rows that have a node among their sources.
    by_source: FxHashMap<Node, Vec<usize>>,
    /// The types that hardened code makes.
    made: FxHashSet<Node>,
    /// There is no other code that could make the rest.
    is_wholly_hardened: bool,
    /// The types that a public header defines.
    public: FxHashSet<Node>,
    causes: FxHashMap<(Node, State), Cause<'a>>,
    /// A row has the same effect, whichever of its sources takes a state.
    followed: FxHashSet<(usize, State)>,
}

impl<'a> Spread<'a> {
    pub fn new(modules: &'a [Module]) -> Self {
        let rows = Vec::from_iter(modules.iter().flat_map(|module| &module.rows));
        let mut by_source: FxHashMap<_, Vec<_>> = FxHashMap::default();
        for (index, row) in rows.iter().enumerate() {
            for &source in &row.sources {
                by_source.entry(source).or_default().push(index);
            }
        }
        let headers = FxHashSet::from_iter(modules.iter().flat_map(public_headers));
        let targets = |is_wanted: &dyn Fn(&Row) -> bool| {
            let rows = rows.iter().filter(|row| is_wanted(row));
            rows.flat_map(|row| &row.targets).copied().collect()
        };
        Self {
            made: targets(&|row| row.kind == RowKind::Makes),
            is_wholly_hardened: roots::is_wholly_hardened(modules),
            public: targets(&|row| {
                row.kind == RowKind::Declares && row.sources.iter().any(|it| headers.contains(it))
            }),
            rows,
            by_source,
            causes: FxHashMap::default(),
            followed: FxHashSet::default(),
        }
    }

    pub fn is_made(&self, node: Node) -> bool {
        self.is_wholly_hardened || self.made.contains(&node)
    }

    pub fn is_open(&self, node: Node) -> bool {
        self.causes.contains_key(&(node, State::Open))
    }

    /// It goes breadth first, so each node remembers its shortest way from one of these roots.
    pub fn start_from(&mut self, roots: impl IntoIterator<Item = (Node, Root<'a>)>) {
        let seed = |(node, root): (Node, Root<'a>)| (node, root.state(), Cause::Root(root));
        let mut queue = VecDeque::from_iter(roots.into_iter().map(seed));
        while let Some((node, state, cause)) = queue.pop_front() {
            if state == State::Unmade && self.is_made(node) {
                continue;
            }
            let Entry::Vacant(place) = self.causes.entry((node, state)) else {
                continue;
            };
            place.insert(cause);
            let implied = match state {
                State::Visible | State::Owned | State::Unmade => Some(State::Open),
                State::PointedTo if self.public.contains(&node) => Some(State::Visible),
                State::PointedTo => Some(State::Unmade),
                State::Open => None,
            };
            if let Some(implied) = implied {
                queue.push_front((node, implied, Cause::Itself(state)));
            }
            for &index in self.by_source.get(&node).into_iter().flatten() {
                let row = self.rows[index];
                let effect = effect(row.kind, state);
                if let Some(effect) = effect.filter(|_| self.followed.insert((index, state))) {
                    let cause = Cause::Row(row.kind, node, state);
                    queue.extend(row.targets.iter().map(|&target| (target, effect, cause)));
                }
            }
        }
    }

    /// The way back from an open node. Each step has a node and a state, and the last is a root.
    pub fn trace(&self, node: Node) -> impl Iterator<Item = (Node, State, Cause<'a>)> {
        let step = |node, state| Some((node, state, *self.causes.get(&(node, state))?));
        std::iter::successors(
            step(node, State::Open),
            move |&(node, _, cause)| match cause {
                Cause::Root(_) => None,
                Cause::Row(_, source, state) => step(source, state),
                Cause::Itself(state) => step(node, state),
            },
        )
    }
}

/// The state that a row gives to its targets, if a source has `state`.
fn effect(kind: RowKind, state: State) -> Option<State> {
    use RowKind::*;
    match (kind, state) {
        (Reaches | Moves, State::Visible) => Some(State::Visible),
        (Reaches | PointsTo | Moves, State::Owned) => Some(State::Owned),
        (Reaches | PointsTo | Moves, State::Unmade) => Some(State::Unmade),
        (Gives, State::Visible | State::Owned | State::Unmade) => Some(State::Unmade),
        (PointsTo | Underlies, State::Visible) => Some(State::PointedTo),
        (ExtendedBy | Moves, State::Open) | (IsHanded, State::Owned) => Some(State::Open),
        _ => None,
    }
}

/// The headers that declare a symbol which `module` exports.
fn public_headers(module: &Module) -> impl Iterator<Item = Node> {
    let exports = FxHashSet::from_iter(module.exports());
    let rows = module.rows.iter().filter(move |row| {
        row.kind == RowKind::Defines && row.targets.iter().any(|it| exports.contains(it))
    });
    rows.flat_map(|row| &row.sources).copied()
}
