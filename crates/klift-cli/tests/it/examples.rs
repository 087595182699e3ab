//! The example tasks that come with the plants.

use crate::Folder;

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
