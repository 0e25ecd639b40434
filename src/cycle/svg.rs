//! Draws cycles as one column of boxes. An arrow to the next box goes straight down; other arrows run in lanes,
//! downwards on the left and upwards on the right. Every arrow end has a row of its own, so no label can collide
//! with another, which a general graph layout does not promise.

use super::drawing::{Arrow, CUT_COLOR, Drawing};

const CHARACTER: usize = 8;
const ROW: usize = 20;
const GAP: usize = 34;
const LANE: usize = 14;
const MARGIN: usize = 20;
const INK: &str = "#424a53";

#[derive(Clone, Copy, PartialEq)]
enum Route {
    Left,
    Right,
    Straight,
}

/// An arrow with its place in the picture.
struct Wire<'a> {
    arrow: &'a Arrow,
    route: Route,
    /// The positions of its ends in the column.
    from: usize,
    to: usize,
    /// The rows of its ends in their boxes.
    rows: [usize; 2],
    lane: usize,
}

pub fn draw(drawing: &Drawing) -> String {
    let order = column_order(drawing);
    let (wires, rows) = route(drawing, &order);
    let heights: Vec<usize> = rows.iter().map(|[left, right]| left.max(right).max(&1) * ROW + 10).collect();
    let tops: Vec<usize> =
        heights.iter().scan(MARGIN, |top, height| Some(std::mem::replace(top, *top + height + GAP))).collect();

    let on = |route| wires.iter().filter(move |wire| wire.route == route);
    let label_room = |route| on(route).map(|wire| width(&wire.arrow.label) + 24).max().unwrap_or(0);
    let side_room = |route| label_room(route) + on(route).map(|wire| (wire.lane + 1) * LANE).max().unwrap_or(0);
    let box_width =
        drawing.names.iter().map(|name| width(name) + 24).max().unwrap_or(0).max(label_room(Route::Straight) + 30);
    let (left, total_height) =
        (MARGIN + side_room(Route::Left), heights.iter().map(|height| height + GAP).sum::<usize>() + MARGIN);
    let right = left + box_width;
    let total_width = right + side_room(Route::Right) + MARGIN;

    let mut svg = format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{total_width}\" height=\"{total_height}\" \
         viewBox=\"0 0 {total_width} {total_height}\" font-family=\"monospace\" font-size=\"13\">\n\
         <rect width=\"100%\" height=\"100%\" fill=\"white\"/>\n"
    );
    for (position, member) in order.iter().enumerate() {
        let (top, height) = (tops[position], heights[position]);
        svg += &format!(
            "<rect x=\"{left}\" y=\"{top}\" width=\"{box_width}\" height=\"{height}\" rx=\"6\" fill=\"#ddf4ff\" stroke=\"#0969da\"/>\n"
        );
        svg += &text(left + box_width / 2, top + height / 2 + 4, "middle", "black", drawing.names[*member]);
    }
    let (left_lanes, right_lanes) = (left - label_room(Route::Left), right + label_room(Route::Right));
    for wire in &wires {
        let (color, thickness) = if wire.arrow.is_cut { (CUT_COLOR, 3.0) } else { (INK, 1.2) };
        let (start, end) = (tops[wire.from] + wire.rows[0] * ROW + 18, tops[wire.to] + wire.rows[1] * ROW + 18);
        let (line, head, label) = match wire.route {
            Route::Straight => {
                let (x, bottom) = (left + 30, tops[wire.to]);
                let label = text(x + 10, bottom - GAP / 2 + 4, "start", color, &wire.arrow.label);
                (format!("M{x} {}V{}", bottom - GAP, bottom - 8), format!("M{x} {bottom}l-5 -10h10z"), label)
            }
            Route::Left => {
                let line = format!("M{left} {start}H{}V{end}H{}", left_lanes - wire.lane * LANE, left - 8);
                (line, format!("M{left} {end}l-10 -5v10z"), text(left - 12, start - 5, "end", color, &wire.arrow.label))
            }
            Route::Right => {
                let line = format!("M{right} {start}H{}V{end}H{}", right_lanes + wire.lane * LANE, right + 8);
                (
                    line,
                    format!("M{right} {end}l10 -5v10z"),
                    text(right + 12, start - 5, "start", color, &wire.arrow.label),
                )
            }
        };
        // The white casing shows which of two crossing lines is which.
        if wire.route != Route::Straight {
            svg += &format!("<path d=\"{line}\" fill=\"none\" stroke=\"white\" stroke-width=\"6\"/>\n");
        }
        svg += &format!(
            "<path d=\"{line}\" fill=\"none\" stroke=\"{color}\" stroke-width=\"{thickness}\" stroke-linejoin=\"round\"/>\n"
        );
        svg += &format!("<path d=\"{head}\" fill=\"{color}\"/>\n{label}");
    }
    svg + "</svg>\n"
}

/// Follows the arrows from where the cut leads, so that most go straight down and the cut goes back up.
fn column_order(drawing: &Drawing) -> Vec<usize> {
    let count = drawing.names.len();
    let mut next = vec![Vec::new(); count];
    drawing.arrows.iter().rev().filter(|arrow| !arrow.is_cut).for_each(|arrow| next[arrow.from].push(arrow.to));
    let cut_ends = drawing.arrows.iter().filter(|arrow| arrow.is_cut).map(|arrow| arrow.to);
    let mut pending: Vec<usize> = (0..count).rev().chain(cut_ends.rev()).collect();
    let (mut order, mut is_placed) = (Vec::new(), vec![false; count]);
    while let Some(member) = pending.pop() {
        if !std::mem::replace(&mut is_placed[member], true) {
            order.push(member);
            pending.extend(&next[member]);
        }
    }
    order
}

/// Also returns how many rows each box needs on its left and its right.
fn route<'a>(drawing: &'a Drawing, order: &[usize]) -> (Vec<Wire<'a>>, Vec<[usize; 2]>) {
    let mut positions = vec![0; order.len()];
    order.iter().enumerate().for_each(|(position, member)| positions[*member] = position);
    let mut arrows: Vec<&Arrow> = drawing.arrows.iter().collect();
    // Short arrows take the inner lanes, which keeps crossings few.
    arrows.sort_unstable_by_key(|arrow| positions[arrow.from].abs_diff(positions[arrow.to]));

    let (mut rows, mut has_straight) = (vec![[0, 0]; order.len()], vec![false; order.len()]);
    let mut next_lane = vec![[0, 0]; order.len()];
    let mut wires = Vec::new();
    for arrow in arrows {
        let (from, to) = (positions[arrow.from], positions[arrow.to]);
        let mut wire = Wire { arrow, route: Route::Straight, from, to, rows: [0, 0], lane: 0 };
        if to != from + 1 || std::mem::replace(&mut has_straight[from], true) {
            wire.route = if to > from { Route::Left } else { Route::Right };
            let side = wire.route as usize;
            let passed = &mut next_lane[from.min(to)..=from.max(to)];
            wire.lane = passed.iter().map(|lanes| lanes[side]).max().unwrap_or(0);
            passed.iter_mut().for_each(|lanes| lanes[side] = wire.lane + 1);
            wire.rows = [from, to].map(|position| {
                rows[position][side] += 1;
                rows[position][side] - 1
            });
        }
        wires.push(wire);
    }
    (wires, rows)
}

fn width(text: &str) -> usize {
    text.chars().map(|c| if c < '\u{1100}' { CHARACTER } else { 2 * CHARACTER }).sum()
}

fn text(x: usize, y: usize, anchor: &str, color: &str, content: &str) -> String {
    let escaped =
        content.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace(char::is_control, "\u{fffd}");
    format!("<text x=\"{x}\" y=\"{y}\" text-anchor=\"{anchor}\" fill=\"{color}\">{escaped}</text>\n")
}
