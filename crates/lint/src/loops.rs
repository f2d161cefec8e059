//! Joins what all files know of hand-written copy loops (compiler/lint/Loops.h) into findings.

use crate::analyse::Finding;
use crate::entries::entry;
use hauberk_elf::escape;
use serde::Deserialize;
use std::collections::{BTreeMap, BTreeSet, HashMap, VecDeque};
use std::hash::Hash;

/// A finding names no more types or ignore-list entries than this.
const MOST_NAMES: usize = 4;

/// Bytes that go into a loop, or to a function of another file. A *port* is a function's parameter.
#[derive(Deserialize)]
pub struct Feed {
    /// That function's port, or `None` for a loop.
    sink: Option<String>,
    objects: Vec<Object>,
    /// The ports of this file through which more objects may come.
    ports: Vec<String>,
}

#[derive(Deserialize)]
struct Object {
    name: String,
    slots: Vec<Slot>,
}

#[derive(Deserialize)]
struct Slot {
    allowance: String,
    /// In the type graph.
    node: u32,
}

/// The part of a file's type graph that opens types in every process.
#[derive(Deserialize)]
pub struct Opening {
    open: Vec<u32>,
    spreads: Vec<(u32, u32)>,
}

#[derive(Default)]
pub struct Loops {
    /// The finding's message is the unit of a loop, or the name of a callee.
    pub feeds: Vec<(Finding, Feed)>,
    pub openings: Vec<Opening>,
}

#[derive(Default)]
struct Harm<'a> {
    types: BTreeSet<&'a str>,
    entries: BTreeSet<Option<String>>,
    /// For a call: the loop that it leads to.
    leads_to: Option<&'a Finding>,
}

impl Loops {
    pub fn findings(&mut self) -> Vec<Finding> {
        // Files finish in any order.
        self.feeds.sort_by(|a, b| a.0.cmp(&b.0));
        let open = self.openings.iter().flat_map(|file| &file.open);
        let spreads = self.openings.iter().flat_map(|file| &file.spreads);
        let open = spread(open.map(|node| (*node, ())), spreads.copied());

        let ports = self.feeds.iter().flat_map(|(place, feed)| {
            (feed.ports.iter()).map(move |port| (place, feed.sink.as_ref(), port))
        });
        let in_loops = ports.clone().filter(|(_, sink, _)| sink.is_none());
        let loops = spread(
            in_loops.map(|(place, _, port)| (port, place)),
            ports.filter_map(|(_, sink, port)| Some((sink?, port))),
        );

        let mut harms = BTreeMap::<&Finding, Harm>::new();
        for (place, feed) in &self.feeds {
            let leads_to = feed.sink.as_ref().map(|sink| loops.get(sink));
            if leads_to == Some(None) {
                continue;
            }
            for object in &feed.objects {
                for slot in (object.slots.iter()).filter(|slot| !open.contains_key(&slot.node)) {
                    let harm = harms.entry(place).or_default();
                    harm.types.insert(&object.name);
                    harm.entries.insert(entry(&slot.allowance));
                    harm.leads_to = leads_to.flatten().copied();
                }
            }
        }
        Vec::from_iter(harms.into_iter().map(|(place, harm)| harm.at(place)))
    }
}

impl Harm<'_> {
    fn at(self, place: &Finding) -> Finding {
        let mut types = Vec::from_iter(self.types.iter().copied().take(MOST_NAMES)).join(", ");
        if self.types.len() > MOST_NAMES {
            types += " and others";
        }
        let what = format!("copies the code pointers of {}", escape(types.as_bytes()));
        let how = match self.leads_to {
            None => format!("this loop {what} as {}", place.message),
            Some(inner) => format!(
                "{} {what} as {} in a loop at {}:{}",
                place.message,
                inner.message,
                inner.file_name(),
                inner.line
            ),
        };
        let mut remedy = place.remedy.clone();
        // A list is no remedy unless it can name every slot.
        let entries: Option<Vec<String>> = self.entries.into_iter().collect();
        if let Some(entries) = entries.filter(|entries| entries.len() <= MOST_NAMES) {
            remedy += "; or add to the ignore list, under [pointers]: ";
            remedy += &entries.join(" and ");
        }
        Finding {
            message: how + ", which leaves their tags behind",
            remedy,
            ..place.clone()
        }
    }
}

/// All that the steps lead to from the starts, each with the value of a nearest start.
fn spread<Key: Copy + Eq + Hash, Value: Copy>(
    starts: impl Iterator<Item = (Key, Value)>,
    steps: impl Iterator<Item = (Key, Key)>,
) -> HashMap<Key, Value> {
    let mut next = HashMap::<Key, Vec<Key>>::new();
    steps.for_each(|(from, to)| next.entry(from).or_default().push(to));
    let mut pending = VecDeque::from_iter(starts);
    let mut reached = HashMap::new();
    while let Some((key, value)) = pending.pop_front() {
        reached.entry(key).or_insert(value);
        let targets = next.remove(&key).unwrap_or_default();
        pending.extend(targets.into_iter().map(|to| (to, value)));
    }
    reached
}
