use klift_report::{Axis, Figure, Panel, Series};

fn axis() -> Axis {
    Axis::new("length", "m")
}

fn svg(panel: Panel) -> String {
    Figure::new("").with(panel).to_svg()
}

/// The lines in the first label's colour, after the one in the legend.
fn strokes(svg: &str) -> Vec<Vec<(f64, f64)>> {
    let lines = svg.lines().filter(|line| line.contains("<polyline") && line.contains("#0072B2"));
    let corner =
        |pair: &str| pair.split_once(',').map(|(x, y)| (x.parse().unwrap(), y.parse().unwrap()));
    let corners = |line: &str| {
        let list = line.split("points=\"").nth(1).unwrap().split('"').next().unwrap();
        list.split_whitespace().filter_map(corner).collect()
    };
    lines.skip(1).map(corners).collect()
}

fn extent(values: impl Iterator<Item = f64> + Clone) -> f64 {
    values.clone().fold(f64::MIN, f64::max) - values.fold(f64::MAX, f64::min)
}

#[test]
fn a_million_points_are_thinned_and_keep_their_one_peak() {
    let value = |row: u32| match row {
        654_321 => 100.0,
        _ if row % 7 == 3 => f64::NAN,
        _ => f64::from(row).sin(),
    };
    let long =
        svg(Panel::new(axis(), axis()).with(Series::sampled("a", 1.0, (0..1_000_000).map(value))));
    let short = svg(Panel::new(axis(), axis()).with(Series::sampled("a", 1.0, [-1.0, 100.0])));
    let height = |svg| extent(strokes(svg).concat().into_iter().map(|point| point.1));
    assert!(long.len() < 150_000, "{} bytes", long.len());
    assert!((height(&long) - height(&short)).abs() <= 1.0);
}

#[test]
fn a_long_scribble_and_a_cloud_stay_small() {
    let orbit = || (0..300_000).map(|step| (f64::from(step).sin(), f64::from(step).cos()));
    let band = (0..300_000).map(|step| (f64::from(step) / 3e5, 0.0, f64::from(step).sin()));
    let all = [Series::line("a", orbit()), Series::points("b", orbit()), Series::band("c", band)];
    assert!(svg(Panel::new(axis(), axis()).with_all(all)).len() < 250_000);
}

#[test]
fn what_cannot_be_shown_leaves_a_gap() {
    let values = [1.0, 10.0, f64::NAN, 1.0, 10.0, 100.0, 0.0, 1.0, 2.0, f64::INFINITY];
    let drawn =
        strokes(&svg(Panel::new(axis(), axis().log()).with(Series::sampled("a", 1.0, values))));
    assert_eq!(drawn.iter().map(Vec::len).collect::<Vec<_>>(), [2, 3, 2]);
    let [first, second, third] = [0, 1, 2].map(|index| drawn[1][index].1);
    assert!(((first - second) - (second - third)).abs() <= 1.0, "decades are equally long");
}

#[test]
fn a_circle_is_round_under_equal_aspect() {
    let panel =
        Panel::new(axis(), axis()).equal_aspect().with(Series::circle("a", (5e3, 0.0), 2.0));
    let circle = strokes(&svg(panel)).concat();
    let (width, height) = (extent(circle.iter().map(|p| p.0)), extent(circle.iter().map(|p| p.1)));
    assert!((width / height - 1.0).abs() < 1e-3);
}

#[test]
fn a_line_is_cut_where_it_leaves_the_limits() {
    let drawn = |points: &[(f64, f64)]| {
        let panel = Panel::new(axis().limits(0.0, 4.0), axis().limits(0.0, 1.0));
        strokes(&svg(panel.with(Series::line("a", points.to_vec()))))
    };
    let by_hand = [(0.0, 0.0), (1.0, 1.0), (2.0, f64::NAN), (3.0, 1.0), (4.0, 0.0)];
    assert_eq!(drawn(&[(0.0, 0.0), (2.0, 2.0), (4.0, 0.0)]), drawn(&by_hand));
    assert_eq!(drawn(&by_hand).len(), 2);
}

#[test]
fn no_numbers_break_a_figure() {
    let awkward = [0.0, 1.0, 1.0 + 1e-15, -1e308, 1e308, 5e-324, f64::NAN, f64::INFINITY];
    for (a, b) in awkward.into_iter().flat_map(|a| awkward.map(|b| (a, b))) {
        let series = [
            Series::line("a", [(a, b), (b, a)]).dashed().marked(),
            Series::band("b", [(a, a, b), (b, b, a)]),
            Series::rectangle("c", (a, a), (b, b)),
            Series::horizontal("d", a),
        ];
        let axes = [axis(), axis().log(), axis().limits(a, b)];
        let panels = axes.map(|axis| Panel::new(axis.clone(), axis).with_all(series.clone()));
        let svg = Figure::new("").with(panels[0].clone().equal_aspect()).with_all(panels).to_svg();
        assert!(
            svg.ends_with("</svg>\n") && !svg.contains("NaN") && svg.len() < 100_000,
            "{a}, {b}"
        );
    }
    assert!(Figure::new("empty").columns(0).to_svg().contains("empty"));
}
