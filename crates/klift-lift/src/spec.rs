//! Recipes for dictionaries, and their text form.

use std::fmt;
use std::str::FromStr;

use crate::{Error, Function};

const SYNTAX: &str = "poly:DEGREE, trig:ORDER, cross, rbf:COUNT, rff:COUNT or deep:COUNT";

/// A recipe for a dictionary's features: parts whose features stand one after another.
///
/// As text it is `none`, or parts joined by `+`. A part may be narrowed to some signals and to the
/// newest delays: `poly:3(x,v)@0+rbf:40`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Spec {
    /// The parts, in order.
    pub parts: Vec<Part>,
}

/// One family of features, on some of the variables.
#[derive(Clone, Debug, PartialEq)]
pub struct Part {
    /// Which features.
    pub family: Family,
    /// The signals whose variables it reads; all of them if empty.
    pub signals: Vec<String>,
    /// The oldest delay that it reads; all of them if `None`.
    pub max_lag: Option<usize>,
}

/// A family of features.
#[derive(Clone, Debug, PartialEq)]
pub enum Family {
    /// `poly:D`: monomials of degree 2 to D. None holds an angle's cos², which is 1 − sin².
    Monomials(usize),
    /// `trig:K`: sin kθ and cos kθ of each angle, for k from 2 to K. Where the part reads no
    /// angle, or names a plain signal, that signal's scaled value is the angle and k starts at 1.
    Harmonics(usize),
    /// `cross`: each plain variable times each sine, cosine and harmonic so far.
    Cross,
    /// `rbf:N`: Gaussian bumps, centred by k-means on the data.
    Radial(usize),
    /// `rff:N`: cosines of random projections, which approximate a Gaussian kernel.
    Fourier(usize),
    /// `deep:N`: N outputs of a small tanh network. Like every family's, they follow the variables,
    /// so N counts the learned features alone. They are random until a fit trains them.
    Deep(usize),
    /// A user's own features, of the arguments that they name.
    Function(Function),
}

impl Spec {
    /// Whether any part is a network, which needs training.
    pub fn is_deep(&self) -> bool {
        self.parts.iter().any(|part| matches!(part.family, Family::Deep(_)))
    }

    /// This recipe with one more part, on all variables.
    pub fn with(mut self, family: Family) -> Self {
        self.parts.push(Part { family, signals: Vec::new(), max_lag: None });
        self
    }
}

impl FromStr for Spec {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        if text.trim().eq_ignore_ascii_case("none") {
            return Ok(Self::default());
        }
        let mut in_names = false;
        let separator = |c| {
            in_names = c == '(' || (in_names && c != ')');
            c == '+' && !in_names
        };
        Ok(Self { parts: text.split(separator).map(str::parse).collect::<Result<_, _>>()? })
    }
}

impl FromStr for Part {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let refuse = |why: String| Error::Part { part: text.trim().to_owned(), why };
        let (head, names, tail) = match text.split_once('(') {
            Some((head, rest)) => {
                let (names, tail) =
                    rest.rsplit_once(')').ok_or_else(|| refuse("lacks a `)`".into()))?;
                (head, names, tail)
            }
            None => (text, "", ""),
        };
        let bare = format!("{}{}", head.trim(), tail.trim()).to_lowercase();
        let (family, lag) = bare.split_once('@').map_or((&*bare, None), |(a, b)| (a, Some(b)));
        let max_lag = lag.map(|lag| lag.trim().parse()).transpose();
        let max_lag = max_lag.map_err(|_| refuse("needs a number of delays after `@`".into()))?;
        let (name, size) = family.split_once(':').unwrap_or((family, ""));
        let count = || {
            let count = size.trim().parse().ok().filter(|&count| count > 0);
            count.ok_or_else(|| refuse(format!("needs a positive whole number, as in `{name}:3`")))
        };
        let family = match name.trim() {
            "poly" => Family::Monomials(count()?),
            "trig" => Family::Harmonics(count()?),
            "cross" if size.is_empty() => Family::Cross,
            "rbf" => Family::Radial(count()?),
            "rff" => Family::Fourier(count()?),
            "deep" => Family::Deep(count()?),
            _ => {
                return Err(refuse(format!(
                    "is not known; use `none`, or join with `+`: {SYNTAX}"
                )));
            }
        };
        let signals = names.split(',').map(str::trim).filter(|name| !name.is_empty());
        Ok(Self { family, signals: signals.map(str::to_owned).collect(), max_lag })
    }
}

impl fmt::Display for Spec {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let parts: Vec<String> = self.parts.iter().map(Part::to_string).collect();
        f.pad(&if parts.is_empty() { "none".to_owned() } else { parts.join("+") })
    }
}

impl fmt::Display for Part {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.family {
            Family::Monomials(degree) => write!(f, "poly:{degree}"),
            Family::Harmonics(order) => write!(f, "trig:{order}"),
            Family::Cross => write!(f, "cross"),
            Family::Radial(count) => write!(f, "rbf:{count}"),
            Family::Fourier(count) => write!(f, "rff:{count}"),
            Family::Deep(count) => write!(f, "deep:{count}"),
            Family::Function(function) => write!(f, "{}", function.name()),
        }?;
        if !self.signals.is_empty() {
            write!(f, "({})", self.signals.join(","))?;
        }
        self.max_lag.map_or(Ok(()), |lag| write!(f, "@{lag}"))
    }
}
