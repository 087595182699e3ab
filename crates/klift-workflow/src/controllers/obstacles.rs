//! The `[[obstacle]]` tables, with `plane` and `clearance`.

use klift_core::{Matrix, Signals};
use klift_data::read_grid;
use klift_mppi::{DistanceGrid, Obstacle, Obstacles};
use toml::Value;

use crate::Error;
use crate::input::open_text;
use crate::task::Section;

const DISC_KEYS: [&str; 2] = ["centre", "radius"];
const BOX_KEYS: [&str; 2] = ["low", "high"];
const GRID_KEYS: [&str; 3] = ["corner", "spacing", "distances"];

pub(super) fn read_obstacles(
    file: &Section,
    signals: &Signals,
) -> Result<Option<Obstacles>, Error> {
    let shapes: Vec<_> = file.list("obstacle")?.iter().map(read_shape).collect::<Result<_, _>>()?;
    if shapes.is_empty() {
        return Ok(None);
    }
    let plane = file.get("plane", "the names of two states", Section::as_names)?;
    let usual =
        Some(["x", "y"]).filter(|names| names.iter().all(|name| signals.state_index(name).is_ok()));
    let [x, y] = plane.or(usual).ok_or_else(|| file.missing("plane", r#"["east", "north"]"#))?;
    let obstacles = Obstacles::new(x, y, shapes);
    Ok(Some(Obstacles {
        clearance: file.number("clearance")?.unwrap_or(obstacles.clearance),
        ..obstacles
    }))
}

/// The keys tell the shape.
fn read_shape(section: &Section) -> Result<Obstacle, Error> {
    section.allow("key", &[&DISC_KEYS[..], &BOX_KEYS, &GRID_KEYS].concat())?;
    let is = |keys: &[&str]| keys.iter().any(|key| section.has(key));
    let point = |key| {
        section
            .get(key, "a point, [x, y]", Section::as_numbers)?
            .ok_or_else(|| section.missing(key, "[1.0, 2.0]"))
    };
    let length = |key| section.number(key)?.ok_or_else(|| section.missing(key, "0.5"));
    if is(&GRID_KEYS) {
        section.allow("key for a grid", &GRID_KEYS)?;
        let grid =
            DistanceGrid::new(point("corner")?, length("spacing")?, &read_distances(section)?);
        Ok(Obstacle::Grid(grid.map_err(|error| section.refused(error))?))
    } else if is(&BOX_KEYS) {
        section.allow("key for a box", &BOX_KEYS)?;
        Ok(Obstacle::Box { low: point("low")?, high: point("high")? })
    } else {
        Ok(Obstacle::Disc { centre: point("centre")?, radius: length("radius")? })
    }
}

/// The rows themselves, or the file that holds them.
fn read_distances(section: &Section) -> Result<Matrix, Error> {
    if let Ok(Some(path)) = section.path("distances") {
        return Ok(read_grid(
            &path.display().to_string(),
            open_text(&path)?,
            DistanceGrid::MAX_POINTS,
        )?);
    }
    let row =
        |row: &Value| row.as_array()?.iter().map(Section::as_number).collect::<Option<Vec<_>>>();
    let rows =
        section.get("distances", "a file's name, or rows of numbers of equal length", |value| {
            let rows: Vec<_> = value.as_array()?.iter().map(row).collect::<Option<_>>()?;
            rows.iter().all(|row| row.len() == rows[0].len()).then(|| Matrix::from_rows(&rows))
        })?;
    rows.ok_or_else(|| section.missing("distances", "\"map.csv\""))
}
