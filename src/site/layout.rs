//! Where the graph's boxes lie: in layers from left to right, ordered and spaced by `rust-sugiyama`.
//!
//! That library gives no route for an edge. So an edge that skips layers gets a vertex in each, its
//! lane, which the library places like any other. The edges from one table share their lanes.

use itertools::Itertools;
use rayon::prelude::*;
use rust_sugiyama::configure::{Config, RankingType};
use rustc_hash::FxHashMap;
use serde::Serialize;

/// In pixels: across, and down.
pub type Point = [u32; 2];

/// It leaves room for an edge's label.
const LAYER_GAP: u32 = 160;
const BOX_GAP: u32 = 20;
const PART_GAP: u32 = 72;
/// An edge that skips more layers is drawn straight, or lanes could outnumber tables by far.
const MAX_LANES: usize = 12;
/// The height of a connected part, against the least that it needs.
const MAX_SPREAD: f64 = 1.5;
/// The parts are stacked to about the shape of a screen, but none is moved aside above this height.
const ASPECT: f64 = 1.6;
const MIN_HEIGHT: u32 = 1200;

#[derive(Clone, Copy, Serialize)]
pub struct Size {
    width: u32,
    height: u32,
    /// From one layer to the next.
    pitch: u32,
}

impl Size {
    /// Names are set in a fixed-width font. The script shortens one that does not fit.
    pub fn for_name(longest: Option<usize>) -> Size {
        let width = 60 + 8 * longest.unwrap_or(0).clamp(16, 36) as u32;
        Size { width, height: 52, pitch: width + LAYER_GAP }
    }
}

pub struct Layout {
    pub node: Size,
    /// The top left of each table.
    pub boxes: Vec<Point>,
    /// For each edge, the left end of each lane.
    pub lanes: Vec<Vec<Point>>,
}

/// The tables and then the lanes, each joined only to vertices of the layers beside its own.
struct Layered {
    tables: usize,
    layers: Vec<u32>,
    neighbours: Vec<Vec<usize>>,
}

impl Layout {
    /// Each edge leads to a later table, and they are in the order of those.
    pub fn new(tables: usize, edges: &[(usize, usize)], node: Size) -> Layout {
        let (graph, routes) = Layered::new(tables, edges);
        let parts: Vec<_> = graph.parts().par_iter().map(|it| graph.arrange(it, node)).collect();
        let mut points = vec![[0, 0]; graph.layers.len()];
        for (part, [left, top]) in parts.iter().zip(stack(&parts, node)) {
            part.iter().for_each(|&(vertex, [x, y])| points[vertex] = [left + x, top + y]);
        }
        let lanes = routes.iter().map(|route| route.iter().map(|&it| points[it]).collect());
        Layout { node, lanes: lanes.collect(), boxes: points[..tables].to_vec() }
    }
}

impl Layered {
    /// With the lanes of each edge.
    fn new(tables: usize, edges: &[(usize, usize)]) -> (Layered, Vec<Vec<usize>>) {
        let mut layers = vec![0; tables];
        edges.iter().for_each(|&(from, to)| layers[to] = layers[to].max(layers[from] + 1));
        let mut graph = Layered { tables, layers, neighbours: vec![Vec::new(); tables] };
        let mut next_lane = FxHashMap::default();
        let routes = edges.iter().map(|&(from, to)| {
            let skipped = (graph.layers[to] - graph.layers[from] - 1) as usize;
            if skipped > MAX_LANES {
                return Vec::new();
            }
            let mut last = from;
            let lanes = (0..skipped).map(|_| {
                last = *next_lane.entry(last).or_insert_with(|| graph.add_lane(last));
                last
            });
            let lanes = lanes.collect();
            graph.join(last, to);
            lanes
        });
        let routes = routes.collect();
        (graph, routes)
    }

    fn add_lane(&mut self, after: usize) -> usize {
        let lane = self.layers.len();
        self.layers.push(self.layers[after] + 1);
        self.neighbours.push(Vec::new());
        self.join(after, lane);
        lane
    }

    fn join(&mut self, from: usize, to: usize) {
        self.neighbours[from].push(to);
        self.neighbours[to].push(from);
    }

    /// The connected sets of vertices, each in order. The library would take a pass for each.
    fn parts(&self) -> Vec<Vec<usize>> {
        let mut seen = vec![false; self.layers.len()];
        let mut part_of = |first: usize| {
            let (mut part, mut pending) = (Vec::new(), vec![first]);
            while let Some(vertex) = pending.pop() {
                if !std::mem::replace(&mut seen[vertex], true) {
                    part.push(vertex);
                    pending.extend(&self.neighbours[vertex]);
                }
            }
            part.sort_unstable();
            part
        };
        (0..self.tables).map(&mut part_of).filter(|part| !part.is_empty()).collect()
    }

    fn arrange(&self, part: &[usize], node: Size) -> Vec<(usize, Point)> {
        let height = |vertex: usize| if vertex < self.tables { node.height } else { 0 };
        let sizes = part.iter().map(|&it| (it as u32, (height(it).into(), 1.0))).collect_vec();
        let edges = part.iter().flat_map(|&from| {
            let later = self.neighbours[from].iter().rev();
            let later = later.filter(move |&&to| self.layers[to] > self.layers[from]);
            later.map(move |&to| (from as u32, to as u32))
        });
        let config = Config {
            vertex_spacing: BOX_GAP.into(),
            // The longest path, as in `layers`. The other ways are slow on a large graph.
            ranking_type: RankingType::Up,
            transpose: false,
            ..Config::default()
        };
        let found = rust_sugiyama::from_vertices_and_edges(&sizes, &edges.collect_vec(), &config);
        // It names a vertex by its position in `sizes`, and gives its centre.
        let centres = found.into_iter().flat_map(|(centres, ..)| centres);
        let mut centres = centres.map(|(index, (centre, _))| (part[index], centre)).collect_vec();
        centres.sort_by(|a, b| self.layers[a.0].cmp(&self.layers[b.0]).then(a.1.total_cmp(&b.1)));
        let mut layers =
            centres.chunk_by_mut(|a, b| self.layers[a.0] == self.layers[b.0]).collect_vec();
        let tallest = squeeze(&mut layers, |vertex| (height(vertex) + BOX_GAP).into());
        // Wires between tall layers would be nearly upright.
        let pitch = (tallest as u32 / layers.len() as u32).clamp(node.pitch, 4 * node.pitch);
        let point = |(vertex, centre): (usize, f64)| {
            let top = centre as u32 + (node.height - height(vertex)) / 2;
            (vertex, [self.layers[vertex] * pitch, top])
        };
        centres.into_iter().map(point).collect()
    }
}

/// To keep edges straight, the library spreads a tangled graph over many times the height that it
/// needs. This moves each centre part of the way to where it would lie in a packed layer. Neither
/// layout has an overlap, so no blend of them has. Returns the new height.
fn squeeze(layers: &mut [&mut [(usize, f64)]], room: impl Fn(usize) -> f64) -> f64 {
    let packed = |layer: &[(usize, f64)]| layer.iter().map(|it| room(it.0)).sum::<f64>();
    let least = layers.iter().map(|it| packed(it)).fold(0.0, f64::max);
    let spread = layers.iter().filter_map(|it| it.last()).map(|it| it.1).fold(least, f64::max);
    let kept = (least * (MAX_SPREAD - 1.0) / (spread - least)).min(1.0);
    for layer in layers {
        let mut top = (least - packed(layer)) / 2.0;
        for (vertex, centre) in layer.iter_mut() {
            *centre = kept * *centre + (1.0 - kept) * (top + room(*vertex) / 2.0);
            top += room(*vertex);
        }
    }
    kept * spread + (1.0 - kept) * least
}

/// The top left of each part, when they are stacked in columns.
fn stack(parts: &[Vec<(usize, Point)>], node: Size) -> Vec<Point> {
    let size = |part: &Vec<(usize, Point)>| {
        let furthest = |axis: usize| part.iter().map(|(_, at)| at[axis]).max().unwrap_or(0);
        [furthest(0) + node.pitch, furthest(1) + node.height + PART_GAP]
    };
    let sizes = parts.iter().map(size).collect_vec();
    let area: f64 = sizes.iter().map(|&[width, height]| f64::from(width) * f64::from(height)).sum();
    let most = MIN_HEIGHT.max((area / ASPECT).sqrt() as u32);
    let (mut left, mut top, mut right) = (0, 0, 0);
    let place = |[width, height]: Point| {
        if top > 0 && top + height > most {
            (left, top) = (right, 0);
        }
        let corner = [left, top];
        (top, right) = (top + height, right.max(left + width));
        corner
    };
    sizes.into_iter().map(place).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each table reads up to three earlier ones.
    fn random_edges(tables: usize, random: &mut fastrand::Rng) -> Vec<(usize, usize)> {
        let mut into = |to| (0..random.usize(..4)).map(|_| (random.usize(..to), to)).collect_vec();
        (1..tables).flat_map(&mut into).unique().collect()
    }

    #[test]
    fn boxes_never_overlap_and_edges_lead_right_through_lanes_that_miss_them() {
        let node = Size::for_name(None);
        for seed in 0..200 {
            let random = &mut fastrand::Rng::with_seed(seed);
            let tables = random.usize(..40);
            let edges = random_edges(tables, random);
            let Layout { boxes, lanes, .. } = Layout::new(tables, &edges, node);
            for (a, b) in boxes.iter().tuple_combinations() {
                let is_apart =
                    a[0].abs_diff(b[0]) > node.width || a[1].abs_diff(b[1]) > node.height;
                assert!(is_apart, "seed {seed}: {a:?} and {b:?}");
            }
            for (&(from, to), lanes) in edges.iter().zip(&lanes) {
                let route = [boxes[from]].into_iter().chain(lanes.clone()).chain([boxes[to]]);
                assert!(route.tuple_windows().all(|(a, b)| b[0] >= a[0] + node.pitch), "{seed}");
                let is_hit = |([x, y], [left, top]): (&Point, &Point)| {
                    x == left && (*top..=top + node.height).contains(y)
                };
                assert!(!lanes.iter().cartesian_product(&boxes).any(is_hit), "seed {seed}");
            }
        }
    }

    #[test]
    fn lanes_grow_no_faster_than_tables() {
        let chain = (1..300).map(|to| (to - 1, to));
        let edges = chain.chain((0..300).map(|from| (from, 300))).collect_vec();
        assert!(Layered::new(301, &edges).0.layers.len() < 2 * 301);
    }
}
