//! Finds the shortest loop in a cycle, and the reference that most loops pass through.

use std::collections::{BTreeMap, HashMap, HashSet, VecDeque};

use super::graph::{Cycle, Loops, is_inline_rule};

/// Twenty members can form more loops than anybody can count.
const SEARCH_STEPS: usize = 5_000_000;

/// All the edges from one member to another, which must be cut together.
struct Link {
    from: usize,
    to: usize,
    edges: Vec<usize>,
    /// Links with the same number come from the same references.
    cut: usize,
}

struct Search {
    links: Vec<Link>,
    outgoing: Vec<Vec<usize>>,
    /// How many loops each cut breaks, and the last loop that was counted for it.
    scores: Vec<(usize, usize)>,
    counted: usize,
    steps: usize,
}

impl Loops {
    pub fn of(cycle: &Cycle) -> Option<Self> {
        let mut search = Search::new(cycle);
        let members = 0..cycle.members.len();
        let shortest = members.clone().filter_map(|member| search.shortest_through(member)).min_by_key(Vec::len)?;
        let mut on_path = vec![false; members.len()];
        let is_exhaustive = members.clone().all(|start| search.count_all(start, start, &mut Vec::new(), &mut on_path));
        if !is_exhaustive {
            search = Search::new(cycle);
            let mut seen = HashSet::new();
            for mut found in members.filter_map(|member| search.shortest_through(member)).collect::<Vec<_>>() {
                found.sort_unstable();
                if seen.insert(found.clone()) {
                    search.count(&found);
                }
            }
        }
        // Among equals: one that has a standard cure, then the least editing, then the latest to be written.
        let best = search.links.iter().max_by_key(|link| {
            let edge = &cycle.edges[link.edges[0]];
            let is_easy = (is_inline_rule(edge), edge.holder == "depends_on");
            (search.scores[link.cut].0, is_easy, std::cmp::Reverse(link.edges.len()), &edge.file, edge.line)
        })?;
        let along = search.links.iter().filter(|link| link.cut == best.cut && link.edges != best.edges);
        Some(Self {
            shortest: shortest.iter().map(|link| search.links[*link].edges[0]).collect(),
            cut: [best].into_iter().chain(along).flat_map(|link| link.edges.clone()).collect(),
            broken: search.scores[best.cut].0,
            counted: search.counted,
            is_exhaustive,
        })
    }
}

impl Search {
    fn new(cycle: &Cycle) -> Self {
        let mut pairs: BTreeMap<(usize, usize), Vec<usize>> = BTreeMap::new();
        for (edge, ends) in cycle.ends().into_iter().enumerate() {
            pairs.entry(ends).or_default().push(edge);
        }
        let (mut links, mut outgoing, mut cuts) = (Vec::new(), vec![Vec::new(); cycle.members.len()], HashMap::new());
        for ((from, to), edges) in pairs {
            let references: Vec<_> = edges.iter().map(|edge| cycle.edges[*edge].reference).collect();
            let next_number = cuts.len();
            outgoing[from].push(links.len());
            links.push(Link { from, to, edges, cut: *cuts.entry(references).or_insert(next_number) });
        }
        Self { links, outgoing, scores: vec![(0, 0); cuts.len()], counted: 0, steps: 0 }
    }

    fn shortest_through(&self, start: usize) -> Option<Vec<usize>> {
        let mut arrived_by: Vec<Option<usize>> = vec![None; self.outgoing.len()];
        let mut frontier = VecDeque::from([start]);
        while arrived_by[start].is_none() {
            for &link in &self.outgoing[frontier.pop_front()?] {
                if arrived_by[self.links[link].to].is_none() {
                    arrived_by[self.links[link].to] = Some(link);
                    frontier.push_back(self.links[link].to);
                }
            }
        }
        let back =
            |link: &usize| Some(self.links[*link].from).filter(|from| *from != start).and_then(|from| arrived_by[from]);
        let mut path: Vec<usize> = std::iter::successors(arrived_by[start], back).collect();
        path.reverse();
        Some(path)
    }

    /// Counts each loop once, from its lowest member. Returns false on running out of steps.
    fn count_all(&mut self, start: usize, member: usize, path: &mut Vec<usize>, on_path: &mut [bool]) -> bool {
        for position in 0..self.outgoing[member].len() {
            let link = self.outgoing[member][position];
            let next = self.links[link].to;
            self.steps += 1;
            path.push(link);
            if next == start {
                self.count(path);
            } else if next > start && !on_path[next] {
                on_path[next] = true;
                if self.steps > SEARCH_STEPS || !self.count_all(start, next, path, on_path) {
                    return false;
                }
                on_path[next] = false;
            }
            path.pop();
        }
        true
    }

    fn count(&mut self, found: &[usize]) {
        self.counted += 1;
        self.steps += found.len();
        for link in found {
            let (score, last) = &mut self.scores[self.links[*link].cut];
            *score += usize::from(std::mem::replace(last, self.counted) != self.counted);
        }
    }
}
