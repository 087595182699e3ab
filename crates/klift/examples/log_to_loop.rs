//! From a log to a closed loop: MPC balances a cart-pole that it knows only from random pushes.

use std::fs::File;

use klift::data::TableWriter;
use klift::prelude::*;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    // A simulated machine and its log stand in for yours.
    let (machine, log) = (plants::CartPole::default(), std::env::temp_dir().join("cart-pole.csv"));
    let episodes = machine.excitation().record(&machine, 0)?;
    TableWriter::write_log(File::create(&log)?, &machine.describe(), &episodes)?;

    let layout = Layout { episode: Some("episode".into()), ..Layout::of(&machine.describe()) };
    let model = fit_logs([&log], &layout, &fit::Settings::default(), &no_progress)?.model;
    let task: TaskFile = "
        controller = 'mpc'
        state.x = { target = 0.5, limits = [-1, 1] }
        state.theta = { target = 0 }
        input.force = { limits = [-10, 10] }"
        .parse()?;
    let mut controller = task.set_up_with(&model)?.supervisor;

    let mut state = [0.0, 0.0, 0.2, 0.0];
    for _ in 0..500 {
        let measured = state;
        machine.step(&measured, controller.step(&measured).input, &mut state);
    }
    println!("after 10 s the cart is at {:.3} m, and the pole at {:.3} rad", state[0], state[2]);
    assert!((state[0] - 0.5).abs() < 0.02 && state[2].abs() < 0.01);
    Ok(())
}
