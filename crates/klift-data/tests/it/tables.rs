//! Written logs, references and grids.

use klift_core::{Episode, Matrix, Signals};
use klift_data::{Layout, TableWriter, read_grid, read_reference};

use crate::{assert_mentions, read_all, timed};

#[test]
fn a_written_log_reads_back_bit_for_bit() {
    let signals = Signals::new(["x, left"], ["u"], 0.1);
    let states = Matrix::from_vec(4, 1, vec![0.1 + 0.2, 1e-300, -f64::MAX, 1.0 / 3.0]);
    let episode = Episode::new(states, Matrix::from_vec(3, 1, vec![5e-324, 1e21, 7.0])).unwrap();
    let mut text = Vec::new();
    TableWriter::write_log(&mut text, &signals, &[episode.clone(), episode.clone()]).unwrap();
    assert!(text.ends_with(b"\n1,0.3,0.3333333333333333,\n"));

    let layout =
        Layout { states: vec!["x, left".into()], episode: Some("episode".into()), ..timed() };
    let log = read_all(layout, &[&text]).unwrap();
    assert_eq!((log.signals, log.episodes.len()), (signals, 2));
    assert_eq!(log.episodes[1].states(), episode.states());
    assert_eq!(log.episodes[1].drives().as_slice()[..3], episode.drives().as_slice()[..3]);
}

#[test]
fn a_reference_gives_targets_to_the_states_that_it_names() {
    let signals = Signals::new(["x", "y", "z"], ["u"], 0.1);
    let read = |text: &str| read_reference("path.csv", text.as_bytes(), &signals);
    let reference = read("t,target.z,x\n0,1,2\n1,,3\n").unwrap();
    assert_eq!(reference.targets, [vec![2.0, 3.0], vec![], vec![1.0, 1.0]]);
    assert_eq!(reference.ignored, ["t"]);
    assert_mentions(read("x\n1\nnan\n").unwrap_err(), &["line 3", "finite"]);
    assert_mentions(read("a,b\n1,2\n").unwrap_err(), &["no column named `x`", "a, b"]);
}

#[test]
fn a_grid_is_a_bounded_rectangle_of_numbers() {
    let read = |text: &str| read_grid("map.csv", text.as_bytes(), 4);
    for text in ["1,2.5\n3,4\n", "# map\n1;2,5;\n\n3;4;", " 1  2.5\n 3  4\n"] {
        assert_eq!(read(text).unwrap(), Matrix::from_rows(&[[1.0, 2.5], [3.0, 4.0]]));
    }
    assert_mentions(read("1,2\n3\n").unwrap_err(), &["line 2", "2 numbers"]);
    assert_mentions(read("1,2\n3,4\n5,6\n").unwrap_err(), &["line 3", "over 4"]);
}
