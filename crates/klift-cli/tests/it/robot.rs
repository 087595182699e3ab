//! A robot that klift has never seen, driven over the pipe as another program would drive it.

use std::f64::consts::{PI, TAU};
use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use crate::Folder;

const DT: f64 = 0.1;
const WHEEL_RADIUS: f64 = 0.1;
const TRACK: f64 = 0.5;
const MAX_WHEEL_SPEED: f64 = 10.0;

const TICKS: usize = 180;
/// Parked is this near the goal when the time is up, in metres and radians.
const PARKED: [f64; 2] = [0.08, 0.2];

/// Trials per goal. Set `KLIFT_TRIALS` for a fuller measurement.
fn trials() -> usize {
    std::env::var("KLIFT_TRIALS").map_or(20, |count| count.parse().unwrap())
}

/// A differential drive. Its heading is reported wrapped.
#[derive(Clone, Copy)]
struct Robot {
    x: f64,
    y: f64,
    yaw: f64,
}

impl Robot {
    fn near([x, y]: [f64; 2], random: &mut Xoshiro256PlusPlus) -> Self {
        let mut within = |radius: f64| random.random_range(-radius..radius);
        Self { x: x + within(2.0), y: y + within(2.0), yaw: within(PI) }
    }

    fn drive(&mut self, [left, right]: [f64; 2]) {
        const SUBSTEPS: u32 = 20;
        let speed = WHEEL_RADIUS * (left + right) / 2.0;
        let turn = WHEEL_RADIUS * (right - left) / TRACK;
        let step = DT / f64::from(SUBSTEPS);
        for _ in 0..SUBSTEPS {
            self.x += step * speed * self.yaw.cos();
            self.y += step * speed * self.yaw.sin();
            self.yaw = (self.yaw + step * turn + PI).rem_euclid(TAU) - PI;
        }
    }
}

fn random_log(random: &mut Xoshiro256PlusPlus) -> String {
    let mut log = "run,t,left,right,x,y,yaw\n".to_owned();
    for run in 0..40 {
        let mut robot = Robot::near([0.0; 2], random);
        for tick in 0..50 {
            let wheels @ [left, right] =
                [(); 2].map(|()| random.random_range(-MAX_WHEEL_SPEED..MAX_WHEEL_SPEED));
            let Robot { x, y, yaw } = robot;
            log += &format!("{run},{},{left},{right},{x},{y},{yaw}\n", f64::from(tick) * DT);
            robot.drive(wheels);
        }
    }
    log
}

/// How many trials end parked at `goal`.
fn park(folder: &Folder, goal @ [x, y]: [f64; 2], random: &mut Xoshiro256PlusPlus) -> usize {
    let limits = format!("limits = [-{MAX_WHEEL_SPEED}, {MAX_WHEEL_SPEED}]");
    let task = format!(
        "controller = 'mppi'\nmodel = 'robot.json'\n\
         [state.x]\ntarget = {x}\nweight = 10\n[state.y]\ntarget = {y}\nweight = 10\n\
         [state.yaw]\nweight = 1\n[input.left]\n{limits}\n[input.right]\n{limits}\n"
    );
    folder.write("task.toml", &task);
    let mut command = folder.command("control task.toml");
    let mut child =
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    let mut rows = child.stdin.take().unwrap();
    let mut answers = BufReader::new(child.stdout.take().unwrap()).lines();
    let mut ask = move |row: String| {
        rows.write_all((row + "\n").as_bytes()).unwrap();
        answers.next().unwrap().unwrap()
    };
    assert_eq!(ask("episode,x,y,yaw".to_owned()), "left,right,status");
    let parks = move |trial: &usize| {
        let mut robot = Robot::near(goal, random);
        for _ in 0..TICKS {
            let answer = ask(format!("{trial},{},{},{}", robot.x, robot.y, robot.yaw));
            let [left, right, status] = answer.split(',').collect::<Vec<_>>()[..] else {
                panic!("{answer}")
            };
            let wheels = [left, right].map(|cell| cell.parse::<f64>().unwrap());
            assert!(wheels.iter().all(|wheel| wheel.abs() <= MAX_WHEEL_SPEED), "{answer}");
            assert!(["ok", "warming"].contains(&status), "{answer}");
            robot.drive(wheels);
        }
        (robot.x - x).hypot(robot.y - y) < PARKED[0] && robot.yaw.abs() < PARKED[1]
    };
    let parked = (0..trials()).filter(parks).count();
    assert!(child.wait().unwrap().success());
    parked
}

#[test]
fn a_differential_drive_parks_at_the_origin_and_five_kilometres_away() {
    let (folder, mut random) = (Folder::new(), Xoshiro256PlusPlus::seed_from_u64(1));
    folder.write("log.csv", &random_log(&mut random));
    folder.run(
        "fit log.csv --state x,y,yaw --input left,right --time t --episode run --angle yaw \
         --invariant x,y -o robot.json",
    );
    for goal in [[0.0, 0.0], [3000.0, -4000.0]] {
        let parked = park(&folder, goal, &mut random);
        println!("{parked} of {} parked at {goal:?}", trials());
        assert!(100 * parked >= 95 * trials());
    }
}
