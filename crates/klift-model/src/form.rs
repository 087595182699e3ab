//! The choices that give a model its shape.

use std::fmt;
use std::str::FromStr;

use klift_core::{Error, Real};
use klift_lift::AngleForm;
use serde::{Deserialize, Serialize};

/// What a model predicts, and how the input enters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Form {
    /// Lifts once, and iterates `z⁺ = Az + Bu + c`.
    Linear,
    /// Lifts once, and iterates `z⁺ = Az + Bu + Σ uᵢBᵢz + c`.
    Bilinear,
    /// Predicts only the state, from a linear or bilinear regressor, and lifts it again each step.
    Relifted,
}

impl Form {
    /// Whether the features are stepped by the weights, rather than computed afresh.
    #[inline]
    pub fn is_lifted(self) -> bool {
        self != Self::Relifted
    }

    /// How this form moves angles.
    pub fn angles(self) -> AngleForm {
        if self.is_lifted() { AngleForm::Point } else { AngleForm::Turn }
    }
}

/// The features `φ(v)` of the scaled inputs and disturbances.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum InputLift {
    /// `v` itself.
    #[default]
    #[serde(rename = "none")]
    None,
    /// `v`, and then `vᵢvⱼ` for `i ≤ j`: the terms that holding an input over a tick brings.
    #[serde(rename = "poly:2")]
    Quadratic,
}

impl InputLift {
    /// The factors of each feature that follows `v`.
    #[inline(always)]
    pub(crate) fn pairs(self, drives: usize) -> impl Iterator<Item = (usize, usize)> {
        let drives = if self == Self::Quadratic { drives } else { 0 };
        (0..drives).flat_map(move |i| (i..drives).map(move |j| (i, j)))
    }

    /// How many features this many drives have.
    pub fn size(self, drives: usize) -> usize {
        match self {
            Self::None => drives,
            Self::Quadratic => drives + drives * (drives + 1) / 2,
        }
    }

    /// Writes the features of a physical `drive`, which `scales` standardise.
    #[inline(always)]
    pub fn evaluate<R: Real>(self, scales: &[klift_lift::Scale], drive: &[R], features: &mut [R]) {
        for ((feature, scale), &value) in features.iter_mut().zip(scales).zip(drive) {
            *feature = scale.apply(value);
        }
        if self == Self::Quadratic {
            let (scaled, products) = features.split_at_mut(scales.len());
            let mut products = products.iter_mut();
            for (i, &left) in scaled.iter().enumerate() {
                for (&right, product) in scaled[i..].iter().zip(&mut products) {
                    *product = left * right;
                }
            }
        }
    }

    /// The names of the features of these drives.
    pub fn names<'a>(self, drives: impl Iterator<Item = &'a str>) -> Vec<String> {
        let mut names: Vec<String> = drives.map(str::to_owned).collect();
        for (i, j) in self.pairs(names.len()) {
            names.push(if i == j {
                format!("{}^2", names[i])
            } else {
                format!("{}*{}", names[i], names[j])
            });
        }
        names
    }
}

impl fmt::Display for Form {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Linear => "linear",
            Self::Bilinear => "bilinear",
            Self::Relifted => "relifted",
        })
    }
}

impl fmt::Display for InputLift {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::None => "none",
            Self::Quadratic => "poly:2",
        })
    }
}

impl FromStr for Form {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        choose("form", text, &[Self::Linear, Self::Bilinear, Self::Relifted])
    }
}

impl FromStr for InputLift {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        choose("input lift", text, &[Self::None, Self::Quadratic])
    }
}

pub(crate) fn choose<T: Copy + fmt::Display>(
    what: &str,
    text: &str,
    choices: &[T],
) -> Result<T, Error> {
    let names: Vec<String> = choices.iter().map(T::to_string).collect();
    let found = names.iter().position(|name| name.eq_ignore_ascii_case(text.trim()));
    found.map(|index| choices[index]).ok_or_else(|| {
        Error::invalid(
            format!("the {what} `{text}`"),
            format!("is not one of {}", names.join(", ")),
        )
    })
}
