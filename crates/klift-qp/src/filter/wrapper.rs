//! The filter as a controller around any other.

use klift_core::dense::{SymmetricEigen, dot};
use klift_core::{Archive, Controller, Error, Matrix, Status, System, Task, Tick, Transition};

use super::lookahead::Lookahead;
use super::preview::Preview;
use super::{Ellipsoid, Filter, Safety, Verdict};

/// The most entries of the lookahead's constraint matrix, which is built anew when it intervenes.
const MAX_ENTRIES: usize = 4_000_000;

/// Asks that `e = state − target` shrink in the norm `‖e‖² = eᵀ·shape·e`:
/// `‖e⁺‖ ≤ rate · max(‖e‖, tube)`.
#[derive(Clone, Debug, PartialEq)]
pub struct Contraction {
    /// Symmetric and positive semidefinite, such as a Riccati solution, in physical units.
    pub shape: Matrix,
    /// The factor per tick, above 0 and at most 1.
    pub rate: f64,
    /// The radius within which the state is left alone.
    pub tube: f64,
}

/// Lets a controller's input through if the machine can still keep its state limits afterwards, and
/// otherwise sends the nearest input for which it can.
///
/// It looks for inputs within the input and rate limits that keep the system's own prediction inside
/// the state limits for `horizon` ticks, which must be long enough to brake in. It knows nothing of
/// stability beyond that.
///
/// To the inner controller's diagnostics it adds `filter_change` and `filter_excess`, as in
/// [`Verdict`]. A limit that cannot be kept gives [`Status::LimitExceeded`].
pub struct SafetyFilter {
    inner: Box<dyn Controller>,
    preview: Preview,
    lookahead: Lookahead,
    contractor: Option<Contractor>,
    /// Whether the preview holds a plan from the previous tick.
    has_plan: bool,
    request: Vec<f64>,
    verdict: Verdict,
}

impl SafetyFilter {
    /// Wraps `inner` in the limits of `task`.
    pub fn new(
        system: &dyn System,
        task: &Task,
        horizon: usize,
        inner: Box<dyn Controller>,
    ) -> Result<Self, Error> {
        task.validate(&system.describe())?;
        let (states, inputs) = (task.states.len(), task.inputs.len());
        let longest = (MAX_ENTRIES / (inputs * (2 * inputs + states))).isqrt();
        if !(1..=longest).contains(&horizon) {
            let why = format!("must be from 1 to {longest} ticks for this task, not {horizon}");
            return Err(Error::invalid("the safety filter's horizon", why));
        }
        let preview = Preview::new(system, task, horizon);
        Ok(Self {
            inner,
            lookahead: Lookahead::new(&preview),
            preview,
            contractor: None,
            has_plan: false,
            request: vec![0.0; inputs],
            verdict: Verdict::default(),
        })
    }

    /// Also asks for a contraction, which gives way to the limits.
    pub fn with_contraction(mut self, contraction: Contraction) -> Result<Self, Error> {
        self.contractor = Some(Contractor::new(contraction, &self.preview)?);
        Ok(self)
    }

    /// What was done with the latest request.
    pub fn verdict(&self) -> Verdict {
        self.verdict
    }

    fn filter(&mut self, tick: &Tick, input: &mut [f64]) -> Verdict {
        let (preview, mut verdict) = (&mut self.preview, Verdict::default());
        let plan = preview.plan.as_mut_slice();
        if self.has_plan {
            plan.copy_within(input.len().., 0);
        } else {
            plan.chunks_exact_mut(input.len()).for_each(|step| step.copy_from_slice(input));
        }
        if let Some(contractor) = &mut self.contractor {
            verdict.outside_ellipsoid = contractor.apply(preview, tick, input).outside_ellipsoid;
        }
        self.has_plan = self.lookahead.secure(preview, tick, input);
        if self.has_plan {
            verdict.outside_ellipsoid |=
                self.contractor.as_mut().is_some_and(|c| c.is_undone(preview, tick, input));
            input.copy_from_slice(preview.plan.row(0));
            verdict.violation = self.lookahead.violation(preview, tick);
        }
        Verdict { failed: !self.has_plan, ..verdict }
    }
}

impl Controller for SafetyFilter {
    fn control(&mut self, tick: &Tick, input: &mut [f64]) -> Status {
        let status = self.inner.control(tick, input);
        if status >= Status::Failed || input.iter().any(|input| !input.is_finite()) {
            (self.has_plan, self.verdict) = (false, Verdict::default());
            return Status::Failed;
        }
        input.iter_mut().zip(tick.bounds).for_each(|(input, bound)| *input = bound.clamp(*input));
        self.request.copy_from_slice(input);
        self.verdict = self.filter(tick, input);
        let changes = input.iter().zip(&self.request).zip(&self.preview.task.inputs);
        let shares = changes.map(|((new, old), task)| (new - old).abs() / task.limits.half_range());
        self.verdict.change = shares.fold(0.0, f64::max);
        let is_unsafe = self.verdict.failed || self.verdict.violation.is_some();
        if is_unsafe { status.max(Status::LimitExceeded) } else { status }
    }

    fn reset(&mut self) {
        self.has_plan = false;
        self.inner.reset();
    }

    fn skip(&mut self, ticks: usize) {
        self.has_plan = false;
        self.inner.skip(ticks);
    }

    fn learn(&mut self, transition: &Transition) {
        self.inner.learn(transition);
    }

    fn diagnostics(&self, report: &mut dyn FnMut(&str, f64)) {
        self.inner.diagnostics(report);
        report("filter_change", self.verdict.change);
        report("filter_excess", self.verdict.violation.map_or(0.0, |violation| violation.excess));
    }

    fn archive(&mut self, archive: &mut Archive) -> bool {
        archive.flag("safety filter", &mut self.has_plan);
        archive.numbers("safety filter's plan", self.preview.plan.as_mut_slice());
        self.inner.archive(archive)
    }
}

/// Applies a [`Contraction`] through the one-step [`Filter`], linearised at the request.
struct Contractor {
    contraction: Contraction,
    filter: Filter,
    gain: Matrix,
    error: Vec<f64>,
    radius: f64,
}

impl Contractor {
    fn new(contraction: Contraction, preview: &Preview) -> Result<Self, Error> {
        let (states, inputs, scales) =
            (preview.states.cols(), preview.plan.cols(), &preview.scales);
        let Contraction { shape, rate, tube } = &contraction;
        Error::check_size("rows of the contraction's shape", states, shape.rows())?;
        Error::check_size("columns of the contraction's shape", states, shape.cols())?;
        let (scaling, mut eigen) = (Matrix::diagonal(&scales.states), SymmetricEigen::new(states));
        let is_norm = eigen.factor_values(&(&scaling * shape * &scaling)).is_ok()
            && eigen.values()[states - 1] >= -f64::EPSILON.sqrt() * eigen.values()[0];
        if !(is_norm && *rate > 0.0 && *rate <= 1.0 && *tube >= 0.0) {
            let why =
                "needs a positive semidefinite shape, a rate in (0, 1] and a tube of 0 or more";
            return Err(Error::invalid("the contraction", why));
        }
        Ok(Self {
            contraction,
            filter: Filter::new(&scales.states, &scales.drives[..inputs])?,
            gain: Matrix::zeros(states, inputs),
            error: vec![0.0; states],
            radius: 0.0,
        })
    }

    fn apply(&mut self, preview: &mut Preview, tick: &Tick, input: &mut [f64]) -> Verdict {
        preview.plan.row_mut(0).copy_from_slice(input);
        preview.run(tick);
        preview.differentiate(tick);
        let size = self.measure(preview, tick.state, tick, 0);
        self.radius = self.contraction.rate * size.max(self.contraction.tube);
        self.measure(preview, preview.states.row(0), tick, 1);
        self.gain.copy_from(preview.effects.view(0..input.len(), 0..self.error.len()).t());
        self.error
            .iter_mut()
            .zip(self.gain.iter_rows())
            .for_each(|(error, row)| *error -= dot(row, input));
        let safety = Safety {
            drift: &self.error,
            gain: &self.gain,
            input_bounds: tick.bounds,
            state_limits: &[],
            ellipsoid: Some(Ellipsoid { shape: &self.contraction.shape, radius: self.radius }),
        };
        self.filter.apply(&safety, input)
    }

    /// Whether the limits have moved the input from the `contracting` one, and out of the ellipsoid.
    fn is_undone(&mut self, preview: &Preview, tick: &Tick, contracting: &[f64]) -> bool {
        preview.plan.row(0) != contracting
            && self.measure(preview, preview.states.row(0), tick, 1) > self.radius
    }

    /// Sets the error of `state` from the targets of `ahead` ticks from now, and returns its norm.
    fn measure(&mut self, preview: &Preview, state: &[f64], tick: &Tick, ahead: usize) -> f64 {
        for (index, signal) in preview.task.signals.states.iter().enumerate() {
            self.error[index] = signal.difference(state[index], tick.targets.at(ahead, index));
        }
        self.contraction.shape.quadratic_form(&self.error).max(0.0).sqrt()
    }
}
