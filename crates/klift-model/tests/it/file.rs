//! The model file.

use std::assert_matches;

use klift_model::{Error, Form, Model};
use serde_json::{Value, json};

use crate::{FORMS, rich_model};

pub(crate) fn written(model: &Model) -> Vec<u8> {
    let mut file = Vec::new();
    model.write(&mut file).unwrap();
    file
}

fn read_edited(pointer: &str, value: Value) -> Result<Model, Error> {
    let mut file: Value = serde_json::from_slice(&written(&rich_model(Form::Bilinear))).unwrap();
    *file.pointer_mut(pointer).unwrap() = value;
    Model::read(file.to_string().as_bytes())
}

#[test]
fn a_model_reloads_bit_for_bit() {
    for model in FORMS.map(rich_model) {
        let reloaded = Model::read(written(&model).as_slice()).unwrap();
        assert_eq!(reloaded, model);
        assert_eq!(written(&reloaded), written(&model));
    }
}

#[test]
fn a_newer_file_asks_for_an_upgrade_whatever_else_it_holds() {
    let file = br#"{"format": "klift-model", "version": 2, "novelty": []}"#;
    assert_matches!(Model::read(&file[..]), Err(Error::Newer(2)));
}

#[test]
fn a_cut_file_is_damaged() {
    let file = written(&rich_model(Form::Relifted));
    for len in (0..file.len() - 2).step_by(97) {
        assert_matches!(Model::read(&file[..len]), Err(Error::Damaged(_)));
    }
}

#[test]
fn an_inconsistent_file_is_damaged() {
    for (pointer, value) in [
        ("/format", json!("something-else")),
        ("/dt", json!(-1.0)),
        ("/delays", json!(3)),
        ("/form", json!("linear")),
        ("/states/1/name", json!("p")),
        ("/scaling/states/0/scale", json!(0.0)),
        ("/terms/0/products/0/0", json!(999)),
        ("/terms/1/harmonics/sine", json!(u64::MAX)),
        ("/logged/states", json!([])),
        ("/weights/2", json!([1.0])),
        ("/weights/0/0", json!(null)),
    ] {
        assert_matches!(read_edited(pointer, value), Err(Error::Damaged(_)));
    }
    assert!(read_edited("/delays", json!(u64::MAX)).is_err());
}

#[test]
fn a_network_with_an_empty_layer_is_damaged() {
    let last = rich_model(Form::Bilinear).dictionary().terms().len() - 1;
    let network = json!({"network": {"arguments": [0], "layers": [[[0.0, 1.0]], []]}});
    assert_matches!(read_edited(&format!("/terms/{last}"), network), Err(Error::Damaged(_)));
}
