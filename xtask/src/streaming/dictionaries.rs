//! The nonlinear functions of the paper's three dictionaries. The paper gives their number and their
//! kinds, but no list.

use klift_core::Real;
use klift_lift::Features;

/// With the constant and the state, 35 functions: the products of two states, the sine and cosine
/// of `θ` and `2θ`, and each state times each of those.
pub(super) struct CartPole;

/// With the constant and the state, 28 functions: monomials up to degree 4, and 13 trigonometric ones.
pub(super) struct Planar;

/// With the constant and the state, 156 functions: the products of two states, sines and cosines of
/// the joint and link angles, each rate times each sine, cubes, and the arm's potential energy.
pub(super) struct Arm;

const LINKS: usize = 6;

fn names(names: impl IntoIterator<Item: Into<String>>) -> Vec<String> {
    names.into_iter().map(Into::into).collect()
}

fn numbered(count: usize) -> Vec<String> {
    (0..count).map(|index| format!("f{index}")).collect()
}

#[inline(always)]
fn fill<R>(features: &mut [R], values: impl Iterator<Item = R>) {
    let mut slots = features.iter_mut();
    values.for_each(|value| *slots.next().expect("a slot for each feature") = value);
}

#[inline(always)]
fn pairs<R: Real>(values: &[R]) -> impl Iterator<Item = R> {
    (0..values.len()).flat_map(move |i| values[i..].iter().map(move |&other| values[i] * other))
}

#[inline(always)]
fn products<R: Real>(left: &[R], right: &[R]) -> impl Iterator<Item = R> {
    left.iter().flat_map(move |&left| right.iter().map(move |&right| left * right))
}

#[inline(always)]
fn harmonics<R: Real>(angle: R) -> [R; 4] {
    let (sin, cos) = angle.sin_cos();
    [sin, cos, sin * cos * 2.0, cos.square() - sin.square()]
}

impl Features for CartPole {
    fn name(&self) -> String {
        "cart-pole-35".into()
    }

    fn arguments(&self) -> Vec<String> {
        names(["x", "x_dot", "theta", "theta_dot"])
    }

    fn features(&self) -> Vec<String> {
        numbered(30)
    }

    fn evaluate<R: Real>(&self, state: &[R], features: &mut [R]) {
        let trig = harmonics(state[2]);
        fill(features, pairs(state).chain(trig).chain(products(state, &trig)));
    }
}

impl Features for Planar {
    fn name(&self) -> String {
        "planar-28".into()
    }

    fn arguments(&self) -> Vec<String> {
        names(["x1", "x2"])
    }

    fn features(&self) -> Vec<String> {
        numbered(25)
    }

    fn evaluate<R: Real>(&self, state: &[R], features: &mut [R]) {
        let powers = |x: R| [R::constant(1.0), x, x.square(), x.square() * x, x.square().square()];
        let (a, b) = (powers(state[0]), powers(state[1]));
        let monomials = (2..=4).flat_map(|degree| (0..=degree).map(move |j| a[degree - j] * b[j]));
        let (first, second) = (harmonics(state[0]), harmonics(state[1]));
        let trig = first.into_iter().zip(second).flat_map(<[R; 2]>::from);
        let mixed =
            products(&first[..2], &second[..2]).chain([(state[0] + state[1]).sin() * state[0]]);
        fill(features, monomials.chain(trig).chain(mixed));
    }
}

impl Features for Arm {
    fn name(&self) -> String {
        "arm-156".into()
    }

    fn arguments(&self) -> Vec<String> {
        names(
            ["", "_dot"]
                .into_iter()
                .flat_map(|rate| (1..=LINKS).map(move |link| format!("q{link}{rate}"))),
        )
    }

    fn features(&self) -> Vec<String> {
        numbered(143)
    }

    fn evaluate<R: Real>(&self, state: &[R], features: &mut [R]) {
        let (joints, rates) = state.split_at(LINKS);
        let zero = R::constant(0.0);
        let mut angle = zero;
        let links: [(R, R); LINKS] = std::array::from_fn(|link| {
            angle += joints[link];
            angle.sin_cos()
        });
        let sines: [R; LINKS] = std::array::from_fn(|joint| joints[joint].sin());
        let height = (0..LINKS).fold(zero, |sum, link| sum + links[link].1 * (LINKS - link) as f64);
        let trig = sines.into_iter().chain(joints.iter().map(|joint| joint.cos()));
        let trig = trig.chain(links[1..].iter().copied().flat_map(<[R; 2]>::from));
        let cubes = joints.iter().map(|&joint| joint.square() * joint);
        fill(
            features,
            pairs(state).chain(trig).chain(products(rates, &sines)).chain(cubes).chain([height]),
        );
    }
}
