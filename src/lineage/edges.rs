//! Which table reads which, and how far.

use itertools::Itertools;

use super::Block;
use crate::checked::{Checked, DataSet, Input, View};
use crate::plan;

pub struct Edge {
    pub from: Input,
    /// That of one period or one key, in words.
    pub reach: Option<String>,
    /// False where a change to the input rewrites nothing, as with a lookup.
    pub is_followed: bool,
}

pub fn edges_into(project: &Checked, block: Block) -> Vec<Edge> {
    match block {
        Block::Source(_) => Vec::new(),
        Block::View(view) => {
            // What it names, and what it reads through the plain views among those.
            let reached = view.dependences().map(|(input, _)| input);
            let inputs = view.upstreams.iter().copied().chain(reached).unique();
            let others = inputs.filter(|&input| project.name_of(input) != view.name.value);
            others.map(|input| into_view(view, input)).collect()
        }
        Block::Export(export) => {
            vec![Edge { from: Input::View(export.view), reach: None, is_followed: true }]
        }
        Block::DataSet(dataset) => vec![into_dataset(dataset)],
    }
}

fn into_view(view: &View, from: Input) -> Edge {
    let reach = plan::reach_of(view, from);
    let mut holes = view.query.holes.iter();
    let is_followed = match reach {
        Some(_) => holes.any(|it| it.input == from && !it.dependence.follows.is_nothing()),
        None => view.increment().is_none(),
    };
    Edge { from, reach, is_followed }
}

fn into_dataset(DataSet { from, key, reads, .. }: &DataSet) -> Edge {
    let direct = reads.iter().find(|(input, it)| input == from && it.follows_by_time());
    let reach = direct.map(|(_, it)| it.reads.describe(key.grain, &key.clock, &it.clock));
    Edge { from: *from, reach, is_followed: true }
}
