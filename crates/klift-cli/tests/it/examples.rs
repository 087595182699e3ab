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
