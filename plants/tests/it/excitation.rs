use klift_core::Interval;
use klift_plants::{CartPole, Excitation, Plant};

use crate::tank::TANK;
use crate::{assert_close, hold};

#[test]
fn a_row_holds_the_drive_that_leads_to_the_next() {
    let log = TANK.excitation().episodes(3).steps(5).record(&TANK, 1).unwrap();
    for episode in &log {
        let (states, drives) = (episode.states(), episode.drives());
        assert!(episode.len() == 6 || TANK.has_failed(states.row(episode.len() - 1)));
        for row in 0..episode.len() - 1 {
            assert_eq!(hold(&TANK, states.row(row), drives.row(row), 1), states.row(row + 1));
            assert!(Interval::new(0.0, 0.5).contains(drives[(row, 1)]));
        }
    }
    let longer = TANK.excitation().episodes(9).steps(5).record(&TANK, 1).unwrap();
    assert_eq!(log[2].states(), longer[2].states());
    assert_ne!(log[1].states(), log[2].states());
}

#[test]
fn inputs_are_held_as_often_as_asked() {
    let excitation = Excitation { end_at_failure: false, ..TANK.excitation() };
    let log = excitation.episodes(1).steps(5000).hold(0.9).record(&TANK, 0).unwrap();
    let flows: Vec<f64> = log[0].drives().column(0).collect();
    let held = flows.windows(2).filter(|pair| pair[0] == pair[1]).count();
    assert_close(&[held as f64 / 5000.0], &[0.9], 0.02);
}

#[test]
fn an_episode_ends_where_the_plant_falls() {
    let plant = CartPole::default();
    for episode in plant.excitation().episodes(5).steps(1000).record(&plant, 0).unwrap() {
        let fallen = episode.states().iter_rows().position(|state| plant.has_failed(state));
        assert_eq!(fallen, Some(episode.len() - 1));
    }
}

#[test]
fn a_bad_excitation_is_named() {
    let refusal = |excitation: Excitation| excitation.record(&TANK, 0).unwrap_err().to_string();
    assert!(refusal(TANK.excitation().hold(f64::NAN)).contains("probability"));
    assert!(refusal(TANK.excitation().episodes(usize::MAX)).contains("fewer episodes"));
    assert!(refusal(Excitation::new(&TANK.task(), TANK.start())).contains("expected 2, found 1"));
    let unbounded = Excitation { drives: vec![Interval::ALL; 2], ..TANK.excitation() };
    assert!(refusal(unbounded).contains("finite"));
}
