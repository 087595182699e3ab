import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import klift

EXACT = {"form": "linear", "lift": "none", "delays": 0, "ridge": 0}
PENDULUM = klift.Plant("pendulum").columns


def fit(logs, **more):
    return klift.fit(logs, state=["x"], input=["u"], **{"dt": 0.1, **EXACT, **more})


def poles(model):
    matrices = model.matrices()
    return [matrices.a.item(), matrices.b.item(), matrices.constant.item()]


def test_the_matrices_are_in_physical_units(halving):
    model = fit(halving)
    assert_allclose(poles(model), [0.5, 1, 0], atol=1e-9)
    assert_allclose(model.rollout([2], [1, 0]), [[2], [2], [1]], atol=1e-9)
    assert (model.state, model.input, model.dt, model.features) == (["x"], ["u"], 0.1, ["x"])


def test_a_column_vector_is_a_column_and_a_row_vector_is_not(halving):
    assert fit({**halving, "u": np.reshape(halving["u"], (4, 1))}) == fit(halving)
    with pytest.raises(ValueError, match=r"`u`.*\(4,\) or \(4, 1\).*found \(1, 4\)"):
        fit({**halving, "u": np.reshape(halving["u"], (1, 4))})


@pytest.mark.parametrize(
    "convert",
    [
        tuple,
        np.float32,
        np.int64,
        pd.Series,
        lambda u: np.repeat(np.float64(u), 2)[::2],
        lambda u: np.float64(u[::-1])[::-1],
        lambda u: np.array(u, dtype=">f8"),
        lambda u: np.array(u, dtype=object),
        lambda u: np.array([(0, value) for value in u], dtype="i1,f8")["f1"],
        lambda u: np.ma.array([*u, 99], mask=[0, 0, 0, 0, 1]),
        lambda u: pd.array([*u, None], dtype="Int64"),
    ],
)
def test_every_kind_of_array_gives_the_same_model(halving, convert):
    assert fit({**halving, "u": convert(halving["u"])}) == fit(halving)


def test_every_kind_of_table_gives_the_same_model(halving):
    frame = pd.DataFrame({"note": "fine", "u": [*halving["u"], None], "x": halving["x"]})
    frame.to_csv("log.csv")
    np.savez("log.npz", **halving)
    extras = {**halving, "images": np.zeros((5, 2, 2)), "ragged": [[1], [1, 2]], "name": "run"}
    tables = [frame, frame.to_records(), "log.csv", Path("log.csv"), np.load("log.npz"), extras]
    assert all(fit(table) == fit(halving) for table in tables)
    assert_allclose(poles(fit(iter(tables))), [0.5, 1, 0], atol=1e-9)


@pytest.mark.parametrize(
    "stamps",
    [
        np.arange(5) / 4,
        pd.date_range("2024-03-01", periods=5, freq="250ms"),
        pd.date_range("2024-03-01", periods=5, freq="250ms", tz="UTC"),
        pd.timedelta_range(0, periods=5, freq="250ms"),
    ],
)
def test_the_sample_time_comes_from_a_column_or_an_index(halving, stamps):
    frame = pd.DataFrame({"t": stamps, "x": halving["x"], "u": [*halving["u"], 0]})
    assert fit(frame, dt=None, time="t").dt == 0.25
    assert fit(frame.set_index("t"), dt=None, time="t").dt == 0.25


def test_no_pair_crosses_a_table_an_episode_or_a_missing_value():
    def pole(logs, **more):
        return klift.fit(logs, "x", dt=1, **EXACT, **more).matrices().a.item()

    joined = {"x": [1, 0.5, 0.25, 8, 4, 2], "run": list("aaabbb")}
    assert pole([{"x": [1, 0.5, 0.25]}, {"x": [8, 4, 2]}]) == pytest.approx(0.5)
    assert pole(joined, episode="run") == pytest.approx(0.5)
    assert pole(joined) != pytest.approx(0.5)
    with pytest.warns(klift.KliftWarning) as caught:
        assert pole({"x": np.ma.masked_equal([1, 0.5, 0.25, -9, 8, 4, 2], -9)}) == pytest.approx(
            0.5
        )
    assert "row 3, column `x`" in str(caught[0].message) and caught[0].filename == __file__


@pytest.mark.parametrize(
    ("change", "error", "message"),
    [
        ({"logs": "absent.csv"}, FileNotFoundError, "cannot read absent.csv"),
        ({"logs": np.zeros((5, 2))}, TypeError, "a dict of arrays"),
        ({"logs": []}, ValueError, "empty"),
        ({"logs": {"x": [], "u": []}}, ValueError, "no rows"),
        ({"logs": {"x": [1, 2, 3], "u": [1]}}, ValueError, r"expected shape \(3,\)"),
        ({"logs": {"x": np.ones((5, 2)), "u": [1] * 5}}, ValueError, r"\(rows,\).*\(5, 2\)"),
        ({"logs": {"x": [1, "two", 3], "u": [1, 2]}}, ValueError, "row 1.*`two` is not a number"),
        ({"logs": {"x": [1j, 2j, 3j], "u": [1, 2]}}, ValueError, "not a number"),
        ({"state": ["X1"]}, ValueError, "did you mean `x`"),
        ({"dt": None}, ValueError, "sample time"),
        ({"dt": -1}, ValueError, "sample time"),
        ({"delays": -1}, ValueError, "`delays` must be a whole number"),
        ({"delays": 9}, ValueError, "too few rows"),
        ({"form": "linaer"}, ValueError, "`form` cannot be linaer"),
        ({"output": "no/such/folder.json"}, FileNotFoundError, "folder does not exist"),
        ({"output": "same", "report": "same"}, ValueError, "two results"),
    ],
)
def test_bad_input_raises_the_fitting_exception(halving, change, error, message):
    with pytest.raises(error, match=message):
        klift.fit(**{"logs": halving, "state": "x", "input": "u", "dt": 0.1, **change})


def test_validation_can_be_left_out_only_if_nothing_is_left_to_choose(halving):
    model = fit(halving, validate=False)
    assert model.report is None and poles(model) == pytest.approx([0.5, 1, 0], abs=1e-9)
    for more in ({"delays": "auto"}, {"lift": "deep:4"}, {"report": "fit.html"}):
        with pytest.raises(ValueError, match="without validation"):
            fit(halving, validate=False, **more)


def test_a_fit_never_replaces_its_log(halving):
    pd.DataFrame({**halving, "u": [*halving["u"], 0]}).to_csv("log.csv")
    with pytest.raises(ValueError, match="would be lost"):
        fit("log.csv", output="log.csv")


def test_a_model_survives_its_file_and_pickling(halving):
    model = fit(halving)
    model.save("model.json")
    assert klift.load("model.json") == pickle.loads(pickle.dumps(model)) == model
    assert model != fit(halving, dt=0.2)
    Path("model.json").write_text(model.to_json()[:-20])
    with pytest.raises(ValueError, match="damaged"):
        klift.load("model.json")


@pytest.mark.parametrize(
    ("plant", "shape"),
    [
        ("cart-pole", {"form": "linear", "lift": "poly:2@0", "delays": 2}),
        ("unicycle", {"form": "bilinear", "lift": "trig:2", "delays": 0, "input_lift": "poly:2"}),
    ],
)
def test_iterating_the_matrices_gives_the_models_prediction(plant, shape):
    plant = klift.Plant(plant)
    log = klift.simulate(plant, episodes=50, steps=10).log
    log[plant.input[0]] += 3
    model = klift.fit(log, **plant.columns, **shape, one_step=True)
    states, inputs = (
        np.transpose([log[n][:8] for n in names]) for names in (model.state, model.input)
    )
    known, matrices = model.delays + 1, model.matrices()
    z = model.lift(states[:known], inputs[: known - 1])
    for u in inputs[known - 1 :]:
        phi = np.r_[u, np.outer(u, u)[np.triu_indices(len(u))]][: len(matrices.input_features)]
        coupled = sum(phi[index] * b @ z for index, b in enumerate(matrices.couplings))
        z = matrices.a @ z + matrices.b @ phi + coupled + matrices.constant
    predicted = dict(zip(model.state, model.rollout(states[:known], inputs)[-1], strict=True))
    shared = {
        name: value for name, value in zip(model.features, z, strict=True) if name in predicted
    }
    assert len(shared) >= 2
    assert shared == pytest.approx({name: predicted[name] for name in shared}, abs=1e-8)


def test_a_relifted_model_says_why_it_has_no_matrices(pendulum_log):
    model = klift.fit(pendulum_log, **PENDULUM, form="relifted", lift="none", delays=0)
    assert model.weights.shape[0] == 2
    with pytest.raises(ValueError, match='form="linear"'):
        model.matrices()


def test_prediction_needs_only_the_first_states(halving):
    model, unknown = fit(halving), [0, *[np.nan] * 4]
    assert_allclose(model.predict({**halving, "x": unknown})[:, 0], halving["x"], atol=1e-9)
    assert_array_equal(model.predict(halving, warmup=3)[:3, 0], halving["x"][:3])
    with pytest.raises(ValueError, match=r"expected shape \(rows, 1\), found \(1, 4\)"):
        model.rollout([0], [halving["u"]])


def test_reports_are_pages_in_which_names_stay_text(halving):
    name = '<b>"x"</b>'
    log = {name: halving["x"], "u": halving["u"]}
    model = klift.fit(log, [name], ["u"], dt=0.1, report="fit.html")
    assert Path("fit.html").read_text() == model.report.html()
    for report in (model.report, model.validate(log)):
        assert report["rows"] == 5
        assert "<svg" in report.html() and name not in report.html()
    assert model._repr_html_().startswith("<iframe sandbox") and "<svg" not in model._repr_html_()
