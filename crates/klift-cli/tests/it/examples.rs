//! The example tasks that come with the plants.

use klift_core::State;
use klift_plants::PLANTS;

use crate::Folder;

fn example(name: &str) -> String {
    let path = format!("{}/../../plants/tasks/{name}.toml", env!("CARGO_MANIFEST_DIR"));
    std::fs::read_to_string(&path).unwrap_or_else(|error| panic!("{path}: {error}"))
}

/// The commands in a task's heading, each without the word `klift`.
fn commands(task: &str) -> Vec<String> {
    let joined = task.replace("\\\n#", "");
    joined.lines().filter_map(|line| line.strip_prefix("#   klift ")).map(str::to_owned).collect()
}

#[test]
fn every_plant_has_an_example_whose_heading_gives_its_signals_their_roles() {
    for (name, construct) in PLANTS {
        let (signals, commands) = (construct().describe(), commands(&example(name)));
        let words: Vec<&str> = commands[1].split_whitespace().collect();
        let given = |flag| words.windows(2).find(|pair| pair[0] == flag).map_or("", |pair| pair[1]);
        let states = |has_role: fn(&State) -> bool| {
            let chosen = signals.states.iter().filter(|state| has_role(state));
            chosen.map(|state| state.name.as_str()).collect::<Vec<_>>().join(",")
        };
        assert_eq!(given("--state"), states(|_| true), "{name}");
        assert_eq!(given("--angle"), states(|state| state.angle), "{name}");
        assert_eq!(given("--invariant"), states(|state| state.invariant), "{name}");
        assert_eq!(given("--input"), signals.inputs.join(","), "{name}");
    }
}

#[test]
fn mppi_swings_the_pendulum_up_and_balances_the_cart_pole_as_their_headings_say() {
    for name in ["pendulum", "cart-pole-mppi"] {
        let (folder, task) = (Folder::new(), example(name));
        folder.write(&format!("{name}.toml"), &task);
        let [simulate, fit, control] = commands(&task).try_into().unwrap();
        folder.run(&simulate);
        folder.run(&fit);
        let summary = folder.json(&control);
        let is_settled = |error: &serde_json::Value| error["final_max"].as_f64().unwrap() < 0.05;
        assert!(summary["errors"].as_array().unwrap().iter().all(is_settled), "{summary}");
    }
}

#[test]
fn the_unicycle_parks_on_its_own_equations_and_on_a_model_of_its_log() {
    let (folder, task) = (Folder::new(), include_str!("../../../../plants/tasks/unicycle.toml"));
    folder.run("simulate unicycle --episodes 200 -o log.csv");
    folder.run(
        "fit log.csv --state x,y,theta --input v,omega --time t --episode episode --angle theta \
         --invariant x,y -o unicycle.json",
    );
    for model in ["\"unicycle.json\"", "\"oracle\""] {
        folder.write("task.toml", &task.replace("\"unicycle.json\"", model));
        let summary = folder.json("simulate unicycle --task task.toml --episodes 2 -o closed.csv");
        let errors = summary["errors"].as_array().unwrap();
        assert_eq!(errors.len(), 3);
        assert!(errors.iter().all(|error| error["final_max"].as_f64().unwrap() < 0.1), "{summary}");
        assert_eq!(summary["rows"], folder.read("closed.csv").lines().count() - 1);
    }
}

#[test]
fn each_regulator_settles_the_cart_pole_and_van_der_pol_from_their_logs() {
    let cart_pole = "--state x,x_dot,theta,theta_dot --input force --angle theta --invariant x";
    for (plant, signals, task) in [
        ("cart-pole", cart_pole, include_str!("../../../../plants/tasks/cart-pole.toml")),
        (
            "van-der-pol",
            "--state x1,x2 --input u",
            include_str!("../../../../plants/tasks/van-der-pol.toml"),
        ),
    ] {
        let folder = Folder::new();
        folder.run(&format!("simulate {plant} --episodes 60 -o log.csv"));
        folder.run(&format!("fit log.csv {signals} --time t --episode episode -o {plant}.json"));
        for controller in ["lqr", "mpc", "tube-mpc"] {
            let named = format!("controller = \"{controller}\" # ");
            folder.write("task.toml", &task.replace("controller = ", &named));
            let summary = folder.json(&format!("simulate {plant} --task task.toml --episodes 2"));
            let is_settled =
                |error: &serde_json::Value| error["final_max"].as_f64().unwrap() < 0.05;
            assert!(summary["errors"].as_array().unwrap().iter().all(is_settled), "{summary}");
        }
    }
}

#[test]
fn the_cart_pole_is_balanced_from_cold() {
    let folder = Folder::new();
    folder.write("task.toml", include_str!("../../../../plants/tasks/cart-pole-cold.toml"));
    let summary = folder.json("simulate cart-pole --task task.toml --episodes 5");
    assert_eq!(summary["failures"], 0);
    assert!(summary["errors"][2]["final_max"].as_f64().unwrap() < 0.05, "{summary}");
}
