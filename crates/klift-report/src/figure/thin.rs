//! Reducing long series to what can be seen, and cutting them at the frame.
//!
//! Points here are shares of the panel, so the frame is the unit square.

use std::collections::HashSet;

use super::series::Point;

/// Details finer than the frame divided by this are not drawn.
const RESOLUTION: f64 = 1000.0;
/// The same for dots, which are several pixels wide.
const DOT_RESOLUTION: f64 = 200.0;
/// A line that wanders keeps about this many points at most.
const MOST_POINTS: usize = 8000;

fn cell((x, y): Point, resolution: f64) -> (i64, i64) {
    ((x * resolution).floor() as i64, (y * resolution).floor() as i64)
}

fn is_inside(&(x, y): &Point) -> bool {
    (0.0..=1.0).contains(&x) && (0.0..=1.0).contains(&y)
}

/// The dots in the frame that do not hide behind one another.
pub(super) fn dots(points: &[Point]) -> Vec<Point> {
    let mut taken = HashSet::new();
    let inside = points.iter().copied().filter(is_inside);
    inside.filter(|&point| taken.insert(cell(point, DOT_RESOLUTION))).collect()
}

/// The unbroken pieces of a line within the frame. A piece may be one point.
pub(super) fn strokes(points: &[Point]) -> Vec<Vec<Point>> {
    let column = |&point: &Point| cell(point, RESOLUTION).0;
    let mut thinned = Vec::new();
    let mut rest = points;
    while let Some(first) = rest.first() {
        // Gaps belong to the column that they are in, or they would defeat the thinning.
        let elsewhere = |point: &Point| !point.0.is_nan() && column(point) != column(first);
        let (run, later) = rest.split_at(rest.iter().position(elsewhere).unwrap_or(rest.len()));
        thinned.extend(extremes(run));
        rest = later;
    }
    if thinned.len() > MOST_POINTS {
        let run = (thinned.len() * EXTREMES).div_ceil(MOST_POINTS);
        thinned = thinned.chunks(run).flat_map(extremes).collect();
    }
    thinned.split(is_gap).flat_map(clipped).collect()
}

pub(super) fn is_gap(point: &Point) -> bool {
    point.0.is_nan() || point.1.is_nan()
}

const EXTREMES: usize = 6;

/// The ends of a run, and its furthest point in each direction, in their order.
fn extremes(run: &[Point]) -> Vec<Point> {
    let furthest = |key: fn(Point) -> f64| {
        let shown = (0..run.len()).filter(|&index| !is_gap(&run[index]));
        shown.max_by(|&a, &b| key(run[a]).total_cmp(&key(run[b]))).unwrap_or(0)
    };
    let [right, left, top, bottom] =
        [|p: Point| p.0, |p: Point| -p.0, |p: Point| p.1, |p: Point| -p.1].map(furthest);
    let mut kept = Vec::from([0, right, left, top, bottom, run.len() - 1] as [usize; EXTREMES]);
    kept.sort_unstable();
    kept.dedup();
    kept.into_iter().map(|index| run[index]).collect()
}

/// The pieces of an unbroken line that lie within the frame.
fn clipped(line: &[Point]) -> Vec<Vec<Point>> {
    let first = line.first().filter(|point| is_inside(point));
    let mut pieces: Vec<Vec<Point>> = first.map(|&point| vec![point]).into_iter().collect();
    for pair in line.windows(2) {
        match (visible_part(pair[0], pair[1]), pieces.last_mut()) {
            (Some([_, to]), Some(piece)) if is_inside(&pair[0]) => piece.push(to),
            (Some(part), _) => pieces.push(part.to_vec()),
            (None, _) => {}
        }
    }
    pieces
}

/// The part of a segment within the frame: each end that is beyond a side is slid back to it.
fn visible_part(from: Point, to: Point) -> Option<[Point; 2]> {
    let mut ends = [from, to].map(<[f64; 2]>::from);
    for (axis, side, outwards) in [(0, 0.0, -1.0), (0, 1.0, 1.0), (1, 0.0, -1.0), (1, 1.0, 1.0)] {
        let (outer, inner) = match ends.map(|end| (end[axis] - side) * outwards > 0.0) {
            [true, true] => return None,
            [false, false] => continue,
            [true, false] => (0, ends[1]),
            [false, true] => (1, ends[0]),
        };
        let share = (side - inner[axis]) / (ends[outer][axis] - inner[axis]);
        ends[outer][1 - axis] = inner[1 - axis] + share * (ends[outer][1 - axis] - inner[1 - axis]);
        ends[outer][axis] = side;
    }
    Some(ends.map(Point::from))
}

/// The outlines of a band whose points alternate between its lower and upper edge.
pub(super) fn band(points: &[Point]) -> Vec<Vec<Point>> {
    let rows = points.as_chunks::<2>().0;
    let envelope = |run: &[[Point; 2]]| {
        let heights = || run.as_flattened().iter().filter(|p| !is_gap(p)).map(|point| point.1);
        let (low, high) = (heights().reduce(f64::min), heights().reduce(f64::max));
        [low, high].map(|height| (run[0][0].0, height.unwrap_or(f64::NAN)))
    };
    let same_column =
        |a: &[Point; 2], b: &[Point; 2]| cell(a[0], RESOLUTION).0 == cell(b[0], RESOLUTION).0;
    let thinned: Vec<[Point; 2]> = rows.chunk_by(same_column).map(envelope).collect();
    let outline = |piece: &[[Point; 2]]| {
        piece.iter().map(|row| row[0]).chain(piece.iter().rev().map(|row| row[1])).collect()
    };
    thinned.split(|row| is_gap(&row[0])).filter(|piece| !piece.is_empty()).map(outline).collect()
}
