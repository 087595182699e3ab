//! Summaries of samples. Each is NaN if there is no sample, or if any sample is NaN.

/// The arithmetic mean.
pub fn mean(samples: &[f64]) -> f64 {
    samples.iter().sum::<f64>() / samples.len() as f64
}

/// The sample standard deviation. It is 0 for one sample.
pub fn deviation(samples: &[f64]) -> f64 {
    let centre = mean(samples);
    let squares: f64 = samples.iter().map(|sample| (sample - centre).powi(2)).sum();
    (squares / if samples.len() > 1 { samples.len() - 1 } else { samples.len() } as f64).sqrt()
}

/// The value below which this share of the samples lies, interpolated between its neighbours.
/// An infinite sample, such as the time of a run that never settled, ranks last.
pub fn quantile(samples: &[f64], share: f64) -> f64 {
    if samples.is_empty() || samples.iter().any(|sample| sample.is_nan()) {
        return f64::NAN;
    }
    let mut sorted = samples.to_vec();
    sorted.sort_by(f64::total_cmp);
    let rank = share.clamp(0.0, 1.0) * (sorted.len() - 1) as f64;
    let (below, above) = (sorted[rank.floor() as usize], sorted[rank.ceil() as usize]);
    if below == above { below } else { below * (1.0 - rank.fract()) + above * rank.fract() }
}

/// The root of the mean square.
pub fn root_mean_square(samples: &[f64]) -> f64 {
    (samples.iter().map(|sample| sample * sample).sum::<f64>() / samples.len() as f64).sqrt()
}

/// The exponent `p` of the power law `y = c·xᵖ` that fits these `(x, y)` best, in logarithms.
pub fn exponent(points: &[(f64, f64)]) -> f64 {
    let (x, y): (Vec<f64>, Vec<f64>) = points.iter().map(|(x, y)| (x.ln(), y.ln())).unzip();
    let centre = mean(&x);
    let moment =
        |values: &[f64]| x.iter().zip(values).map(|(x, it)| (x - centre) * it).sum::<f64>();
    moment(&y) / moment(&x)
}

/// The middle value.
pub fn median(samples: &[f64]) -> f64 {
    quantile(samples, 0.5)
}
