//! A user's own features.

use std::sync::Arc;

use klift_core::lanes::vectorize;
use klift_core::{ErasedFunction, Lanes, Real};

/// Features that a user writes, once, for fitting and for vectorised rollouts.
///
/// ```
/// use klift_core::Real;
/// use klift_lift::{Family, Features, Function, Spec};
///
/// struct Energy;
///
/// impl Features for Energy {
///     fn name(&self) -> String {
///         "pendulum-energy".into()
///     }
///     fn arguments(&self) -> Vec<String> {
///         vec!["cos(angle)".into(), "speed".into()]
///     }
///     fn features(&self) -> Vec<String> {
///         vec!["energy".into()]
///     }
///     fn evaluate<R: Real>(&self, arguments: &[R], features: &mut [R]) {
///         features[0] = arguments[0] * 15.0 + arguments[1].square() * 0.5;
///     }
/// }
///
/// let spec = Spec::default().with(Family::Function(Function::new(Energy)));
/// assert_eq!(spec.to_string(), "pendulum-energy");
/// ```
pub trait Features: Send + Sync + 'static {
    /// The name under which a model file asks for this code.
    fn name(&self) -> String;

    /// The [variables](crate::Variable::name) that it reads, such as `x`, `u[-1]` or `sin(yaw)`.
    fn arguments(&self) -> Vec<String>;

    /// The names of the features that it writes.
    fn features(&self) -> Vec<String>;

    /// Writes the features, from the arguments in their physical units.
    ///
    /// Mark it `#[inline(always)]`, so that it is compiled for the widest vectors of the processor.
    fn evaluate<R: Real>(&self, arguments: &[R], features: &mut [R]);
}

/// Any [`Features`], behind a shared pointer.
#[derive(Clone)]
pub struct Function {
    name: String,
    pub(crate) arguments: Vec<String>,
    pub(crate) features: Vec<String>,
    code: Arc<dyn ErasedFunction>,
}

impl Function {
    /// Wraps a user's features.
    pub fn new(features: impl Features) -> Self {
        Self {
            name: features.name(),
            arguments: features.arguments(),
            features: features.features(),
            code: Arc::new(Erased(features)),
        }
    }

    /// The name under which a model file asks for this code.
    pub fn name(&self) -> &str {
        &self.name
    }

    pub(crate) fn evaluate<R: Real>(&self, arguments: &[R], features: &mut [R]) {
        R::call(self.code.as_ref(), arguments, features);
    }
}

impl std::fmt::Debug for Function {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Function").field(&self.name).finish()
    }
}

impl PartialEq for Function {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.code, &other.code)
    }
}

struct Erased<F>(F);

impl<F: Features> ErasedFunction for Erased<F> {
    fn scalar(&self, arguments: &[f64], results: &mut [f64]) {
        self.0.evaluate(arguments, results);
    }

    fn lanes(&self, arguments: &[Lanes], results: &mut [Lanes]) {
        vectorize(
            #[inline(always)]
            |_| self.0.evaluate(arguments, results),
        );
    }
}
