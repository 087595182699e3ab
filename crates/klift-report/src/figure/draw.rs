//! Laying a figure out, and drawing it with plotters.

use plotters::coord::Shift;
use plotters::coord::ranged1d::{Ranged, ValueFormatter};
use plotters::element::DashedPathElement;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use super::axis::Scale;
use super::legend::Legend;
use super::series::{Mark, Point};
use super::style::*;
use super::{Figure, Panel, Series, thin};

pub(super) type Area<'a> = DrawingArea<SVGBackend<'a>, Shift>;
pub(super) type Drawn<T = ()> = Result<T, DrawingAreaErrorKind<std::io::Error>>;

const WIDTH: i32 = 960 * PIXEL;
const MARGIN: i32 = 10 * PIXEL;
const TITLE_HEIGHT: i32 = 28 * PIXEL;
/// The height of a panel that has its row to itself in a stack, of most panels, and of the tallest.
const STRIP_HEIGHT: i32 = 200 * PIXEL;
const PANEL_HEIGHT: i32 = 280 * PIXEL;
const TALL_HEIGHT: i32 = 440 * PIXEL;
/// The room around a panel's frame.
const HEADING_HEIGHT: i32 = 32 * PIXEL;
const X_LABELS_HEIGHT: i32 = 44 * PIXEL;
const Y_TITLE_WIDTH: i32 = 30 * PIXEL;
const GUTTER: i32 = 18 * PIXEL;
/// The least distance between ticks.
const X_TICK_SPACING: i32 = 44 * PIXEL;
const Y_TICK_SPACING: i32 = 24 * PIXEL;
const FEWEST_TICKS: usize = 5;

const LINE_WIDTH: u32 = 14 * PIXEL as u32 / 8;
const HAIR_WIDTH: u32 = PIXEL as u32;
const DOT_RADIUS: i32 = 3 * PIXEL;
const DASH: i32 = 5 * PIXEL;
const DASH_GAP: i32 = 4 * PIXEL;
const FAINT_OPACITY: f64 = 0.5;
const FILL_OPACITY: f64 = 0.22;

pub(super) fn svg(figure: &Figure) -> Drawn<String> {
    let legend = Legend::new(figure, WIDTH - 2 * MARGIN);
    let (rows, columns, row_height) = grid(figure);
    let height = 2 * MARGIN + TITLE_HEIGHT + legend.height() + rows as i32 * row_height;
    let mut svg = String::new();
    {
        let root = SVGBackend::with_string(&mut svg, (WIDTH as u32, height as u32));
        let root = root.into_drawing_area();
        root.fill(&WHITE)?;
        let (top, rest) =
            root.margin(MARGIN, MARGIN, MARGIN, MARGIN).split_vertically(TITLE_HEIGHT);
        let title = fitted(&figure.title, TITLE_TYPE, WIDTH - 2 * MARGIN);
        top.draw_text(&title, &text(TITLE_TYPE, FontStyle::Bold, INK), (0, TITLE_TYPE / 2))?;
        let (key, panels) = rest.split_vertically(legend.height());
        legend.draw(&key)?;
        // One width for all the tick labels keeps the frames in line.
        let tick_width = figure.panels.iter().map(tick_label_width).max().unwrap_or(0);
        for (panel, area) in figure.panels.iter().zip(panels.split_evenly((rows, columns))) {
            draw_panel(&area, panel, &legend, tick_width.min(WIDTH / columns as i32 / 3))?;
        }
        root.present()?;
    }
    let size = |unit: i32| format!("width=\"{}\" height=\"{}\"", WIDTH / unit, height / unit);
    Ok(svg.replacen(&size(1), &(size(PIXEL) + " stroke-linejoin=\"round\""), 1))
}

/// The number of rows and of columns, and the height of a row.
fn grid(figure: &Figure) -> (usize, usize, i32) {
    const MOST_COLUMNS: usize = 6;
    let count = figure.panels.len().max(1);
    let usual = if count == 4 { 2 } else { count.min(3) };
    let columns = figure.columns.unwrap_or(usual).clamp(1, MOST_COLUMNS);
    let rows = count.div_ceil(columns);
    let height = if count == 1 || figure.panels.iter().any(|panel| panel.equal_aspect) {
        (WIDTH / columns as i32).min(if rows == 1 { TALL_HEIGHT } else { PANEL_HEIGHT })
    } else if rows > 2 || columns == 1 {
        STRIP_HEIGHT
    } else {
        PANEL_HEIGHT
    };
    (rows, columns, height)
}

fn scales(panel: &Panel) -> (Scale, Scale) {
    let points = || panel.series.iter().flat_map(|series| &series.points);
    (panel.x.scale(points().map(|point| point.0)), panel.y.scale(points().map(|point| point.1)))
}

fn widest_tick(scale: &Scale) -> i32 {
    let ticks = scale.key_points(2 * FEWEST_TICKS).into_iter();
    ticks.map(|tick| text_width(&scale.format_ext(&tick), TICK_TYPE)).max().unwrap_or(0)
}

fn tick_label_width(panel: &Panel) -> i32 {
    widest_tick(&scales(panel).1)
}

fn draw_panel(area: &Area, panel: &Panel, legend: &Legend, tick_width: i32) -> Drawn {
    let left = Y_TITLE_WIDTH + tick_width;
    let top = if panel.title.is_empty() { MARGIN } else { HEADING_HEIGHT };
    let frame = area.margin(top, X_LABELS_HEIGHT, left, GUTTER);
    let (width, height) = frame.dim_in_pixel();
    let (width, height) = (width as i32, height as i32);
    let heading = text(LABEL_TYPE, FontStyle::Bold, INK).pos(Pos::new(HPos::Center, VPos::Center));
    let title = fitted(&panel.title, LABEL_TYPE, width + 2 * GUTTER);
    area.draw_text(&title, &heading, (left + width / 2, top - LABEL_TYPE))?;

    let (mut x, mut y) = scales(panel);
    if panel.equal_aspect {
        let per_unit = (x.span / f64::from(width)).max(y.span / f64::from(height));
        (x.span, y.span) = (per_unit * f64::from(width), per_unit * f64::from(height));
    }
    let x_spacing = X_TICK_SPACING.max(widest_tick(&x) + TICK_TYPE);
    ChartBuilder::on(&area.margin(top, 0, 0, GUTTER))
        .x_label_area_size(X_LABELS_HEIGHT)
        .y_label_area_size(left)
        .build_cartesian_2d(x.clone(), y.clone())?
        .configure_mesh()
        .x_labels((width / x_spacing).max(2) as usize)
        .y_labels(((height / Y_TICK_SPACING) as usize).clamp(FEWEST_TICKS, 2 * FEWEST_TICKS))
        .max_light_lines(0)
        .set_all_tick_mark_size(3 * PIXEL)
        .bold_line_style(GRID.stroke_width(HAIR_WIDTH))
        .axis_style(AXIS.stroke_width(HAIR_WIDTH))
        .label_style(text(TICK_TYPE, FontStyle::Normal, SOFT_INK))
        .axis_desc_style(text(LABEL_TYPE, FontStyle::Normal, INK))
        .x_desc(fitted(&panel.x.label, LABEL_TYPE, width + 2 * GUTTER))
        .y_desc(fitted(&panel.y.label, LABEL_TYPE, height + X_LABELS_HEIGHT))
        .draw()?;
    for series in &panel.series {
        let share =
            |&(a, b): &Point| (x.share(panel.x.coordinate(a)), y.share(panel.y.coordinate(b)));
        let points: Vec<Point> = series.points.iter().map(share).collect();
        draw_mark(&frame, series, &points, legend.colour(series))?;
    }
    Ok(())
}

/// Draws `points`, which are shares of `frame`, in the manner of `series`.
pub(super) fn draw_mark(
    frame: &Area,
    series: &Series,
    points: &[Point],
    colour: RGBColor,
) -> Drawn {
    let (width, height) = frame.dim_in_pixel();
    let along =
        |share: f64, length: u32| (share.clamp(0.0, 1.0) * f64::from(length)).round() as i32;
    let place = |&(x, y): &Point| (along(x, width), along(1.0 - y, height));
    let path = |points: &[Point]| points.iter().map(place).collect::<Vec<_>>();
    let (ink, weight, radius) = match series.faint {
        true => (colour.mix(FAINT_OPACITY), HAIR_WIDTH, DOT_RADIUS / 2),
        false => (colour.to_rgba(), LINE_WIDTH, DOT_RADIUS),
    };
    let dot = |point: &Point| frame.draw(&Circle::new(place(point), radius, ink.filled()));
    let fill = |outline: &[Point]| frame.draw(&Polygon::new(path(outline), ink.mix(FILL_OPACITY)));
    let line = |points: &[Point], weight: u32| {
        thin::strokes(points).iter().try_for_each(|stroke| {
            match (&stroke[..], ink.stroke_width(weight)) {
                ([alone], _) => dot(alone),
                (_, pen) if series.dashed => {
                    frame.draw(&DashedPathElement::new(path(stroke), DASH, DASH_GAP, pen))
                }
                (_, pen) => frame.draw(&PathElement::new(path(stroke), pen)),
            }
        })
    };
    match series.mark {
        Mark::Line => line(points, weight)?,
        Mark::Horizontal => line(&[(0.0, points[0].1), (1.0, points[0].1)], HAIR_WIDTH)?,
        Mark::Vertical => line(&[(points[0].0, 0.0), (points[0].0, 1.0)], HAIR_WIDTH)?,
        Mark::Band => thin::band(points).iter().try_for_each(|outline| fill(outline))?,
        Mark::Shape if !points.is_empty() && !points.iter().any(thin::is_gap) => {
            fill(points)?;
            line(&[points, &points[..1]].concat(), HAIR_WIDTH)?;
        }
        Mark::Shape | Mark::Dots => {}
    }
    if series.marked || series.mark == Mark::Dots {
        thin::dots(points).iter().try_for_each(dot)?;
    }
    Ok(())
}
