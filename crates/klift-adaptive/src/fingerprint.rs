//! Recognising a checkpoint's set-up by numbers that were computed from it.

use klift_core::Archive;
use klift_core::dense::max_abs;

/// Another processor or mathematics library moves a numerical derivative by far less than this share.
const TOLERANCE: f64 = 1e-6;

/// Like [`Archive::setup`], for `values` that need not have the same bits on every machine.
pub(crate) fn fingerprint(archive: &mut Archive, name: &'static str, values: &[f64]) {
    let mut saved = values.to_vec();
    archive.numbers(name, &mut saved);
    let tolerance = TOLERANCE * max_abs(values);
    let is_near = |(saved, own): (&f64, &f64)| {
        saved.to_bits() == own.to_bits() || (saved - own).abs() <= tolerance
    };
    archive.setup(name, [saved.iter().zip(values).all(is_near).into()]);
}
