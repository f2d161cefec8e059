//! Tells in words why a type is open.
//!
//! The way from a root to a type has two stretches. First unhardened code gets at some type, the
//! *origin*. Then other types may extend that one, or share its memory.

use super::Module;
use super::module::Tally;
use super::roots::Root;
use super::spread::{Cause, Spread, State};
use hauberk_elf::{Node, RowKind, demangle, escape};

/// How many of the types between a root and an origin are named.
const MOST_BETWEEN: usize = 3;
const IT: &str = "it";

pub struct Reasons<'a> {
    pub modules: &'a [Module],
    pub spread: &'a Spread<'a>,
    /// Of all modules. Only the types that have checks have names.
    pub tally: &'a Tally,
    pub is_alone: bool,
}

/// One row on the way: its kind, and the target that it leads to.
type Link = (RowKind, Node);

impl Reasons<'_> {
    /// Safe to print. `None` if the node is closed.
    pub fn of(&self, node: Node) -> Option<String> {
        let (mut links, mut is_unmade, mut start) = (Vec::new(), false, None);
        for (node, _, cause) in self.spread.trace(node) {
            match cause {
                Cause::Root(root) => start = Some((node, root)),
                Cause::Row(kind, ..) => links.push((kind, node)),
                Cause::Itself(State::PointedTo) => is_unmade |= !self.spread.is_made(node),
                Cause::Itself(_) => {}
            }
        }
        let (start, root) = start?;
        links.reverse();

        // A root that is no type needs its first link to get to one.
        let least = usize::from(!matches!(root, Root::Unmade)).min(links.len());
        let is_inherited = |(kind, _): &Link| matches!(kind, RowKind::ExtendedBy | RowKind::Moves);
        let second = links[least..]
            .iter()
            .rev()
            .take_while(|it| is_inherited(it));
        let (first, second) = links.split_at(links.len() - second.count());
        let origin = first.last().map_or(start, |&(_, node)| node);
        let why = |noun: &str| self.of_origin(start, root, first, is_unmade, noun);
        let Some(((kind, _), earlier)) = second.split_last() else {
            return Some(why(IT));
        };
        let relation = match kind {
            RowKind::ExtendedBy => "it extends or lies in an open type",
            _ => "it lies inside an open type, or shares its memory",
        };
        let (nearest, unnamed) = match earlier.last() {
            Some(&(_, nearest)) => (self.type_name(nearest), "a type that leads to it"),
            None => (None, "that type"),
        };
        let nearest = nearest.map_or(String::new(), |name| format!(" ({name})"));
        let origin = self.type_name(origin).unwrap_or(unnamed.into());
        Some(format!("{relation}{nearest}: {}", why(&origin)))
    }

    /// `links` lead from the root at `start` to the origin, which `noun` stands for.
    fn of_origin(
        &self,
        start: Node,
        root: Root,
        links: &[Link],
        is_unmade: bool,
        noun: &str,
    ) -> String {
        let symbol = || self.symbol_name(start);
        let unhardened = |module: &Module| format!("{} (unhardened)", module.name);
        let subject = match root {
            Root::Untyped if noun == IT => {
                return "its code pointers are reached by offset, or as `void *`".into();
            }
            Root::Untyped => {
                return format!(
                    "the code pointers of {noun} are reached by offset, or as `void *`"
                );
            }
            Root::Sent => {
                return format!(
                    "{noun} is sent through a pipe, a socket or a file, or moved without its tags"
                );
            }
            Root::SharedMemory => {
                return format!("{noun} lies in memory that is shared with another process");
            }
            Root::Unmade if links.is_empty() => return format!("no hardened code makes {noun}"),
            Root::Unmade => {
                let name = self.type_name(start).unwrap_or("another type".into());
                format!("no hardened code makes {name}")
            }
            Root::Plugin(module) => format!("`dlopen` loads {}", unhardened(module)),
            Root::Undefined(Some(module)) | Root::Defined(module) => {
                format!("{} defines {}", unhardened(module), symbol())
            }
            Root::Undefined(None) if !self.is_alone => {
                format!("no hardened code defines {}", symbol())
            }
            Root::Undefined(None) | Root::Unresolved => {
                format!("no hardened code in this file defines {}", symbol())
            }
            Root::Imported(module) => format!("{} imports {}", unhardened(module), symbol()),
            Root::Shared(module) => {
                format!("an unhardened object in {} has {}", module.name, symbol())
            }
            Root::LookedUp(module) => format!(
                "{} calls `dlsym`, and could look up {}",
                unhardened(module),
                symbol()
            ),
            Root::Spelled(module) => format!(
                "{} calls `dlsym`, and has the name {}",
                unhardened(module),
                symbol()
            ),
            Root::Exported => format!("an unhardened user imports {}", symbol()),
        };
        let Some(((kind, _), earlier)) = links.split_last() else {
            return subject;
        };
        let verb = match kind {
            RowKind::IsHanded => format!("gets or gives {noun} untyped"),
            RowKind::Gives => format!("gives {noun} untyped, and no hardened code makes one"),
            RowKind::Moves => format!("gives or takes the memory of {noun}"),
            RowKind::ExtendedBy => format!("{noun} extends"),
            _ => format!("reaches {noun}"),
        };
        let between = earlier.iter().filter_map(|&(_, it)| self.type_name(it));
        let between = Vec::from_iter(between.take(MOST_BETWEEN));
        let mut reason = format!("{subject}, which {verb}");
        if !between.is_empty() {
            reason += &format!(" by way of {}", between.join(", "));
        }
        if is_unmade {
            reason += ", through a pointer to a type that no hardened code makes";
        }
        reason
    }

    fn type_name(&self, node: Node) -> Option<String> {
        let (name, _) = self.tally.by_node.get(&node)?;
        Some(format!("`{}`", escape(name)))
    }

    fn symbol_name(&self, node: Node) -> String {
        match (self.modules.iter()).find_map(|module| module.symbol_names.get(&node)) {
            Some(name) => format!("`{}`", demangle(name)),
            None => format!("a symbol whose name is lost (node {node:#010x})"),
        }
    }
}
