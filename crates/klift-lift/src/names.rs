//! Readable names for the entries of a lifted vector.

use std::collections::BTreeMap;

use crate::{Basis, Term};

/// A product, as the power of each entry in it that is not itself a product.
type Powers = BTreeMap<usize, usize>;

pub(crate) fn of(basis: &Basis, terms: &[Term]) -> Vec<String> {
    let (signals, variables) = (basis.signals(), basis.variables());
    let mut names: Vec<String> = variables.iter().map(|variable| variable.name(signals)).collect();
    let mut products: BTreeMap<usize, Powers> = BTreeMap::new();
    for term in terms {
        let entries = names.len()..names.len() + term.size();
        match term {
            Term::Products(pairs) => {
                for (entry, pair) in entries.zip(pairs) {
                    let powers = multiply(&products, pair);
                    names.push(product_name(&powers, &names));
                    products.insert(entry, powers);
                }
            }
            &Term::Harmonics { sine, order } => {
                names.extend(harmonics(2..=order, variables[sine].lagged_signal(signals)));
            }
            &Term::Waves { argument, order } => {
                names.extend(harmonics(1..=order, names[argument].clone()));
            }
            Term::Radial { .. } => names.extend(entries.map(|entry| format!("rbf{entry}"))),
            Term::Fourier { .. } => names.extend(entries.map(|entry| format!("rff{entry}"))),
            Term::Network { .. } => names.extend(entries.map(|entry| format!("deep{entry}"))),
            Term::Function { features, .. } => names.extend_from_slice(features),
        }
    }
    names
}

fn harmonics(
    multiples: impl Iterator<Item = usize>,
    angle: String,
) -> impl Iterator<Item = String> {
    let multiple = move |k| if k == 1 { angle.clone() } else { format!("{k}*{angle}") };
    multiples.map(multiple).flat_map(|x| [format!("sin({x})"), format!("cos({x})")])
}

fn multiply(products: &BTreeMap<usize, Powers>, factors: &[usize; 2]) -> Powers {
    let mut powers = Powers::new();
    for &factor in factors {
        for (entry, power) in products.get(&factor).cloned().unwrap_or_else(|| [(factor, 1)].into())
        {
            let total = powers.entry(entry).or_default();
            *total = total.saturating_add(power);
        }
    }
    powers
}

fn product_name(powers: &Powers, names: &[String]) -> String {
    let factor = |(&entry, &power): (&usize, &usize)| match power {
        1 => names[entry].clone(),
        _ => format!("{}^{power}", names[entry]),
    };
    powers.iter().map(factor).collect::<Vec<_>>().join("*")
}
