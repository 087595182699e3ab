//! What can be chosen about a regulator.

/// Which limits a [`Regulator`](crate::Regulator) plans for. Where none is in play, all three laws
/// give the same input.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Law {
    /// The Riccati gain, saturated at the input limits. If the task has state or rate limits, which
    /// saturation cannot honour, the input is filtered over the horizon as by [`Mpc`](Self::Mpc).
    Lqr,
    /// Every limit, over the horizon, with the Riccati cost beyond it.
    Mpc,
    /// Every limit, for ever, whatever a bounded disturbance does.
    TubeMpc,
}

/// The settings of a [`Regulator`](crate::Regulator).
#[derive(Clone, Debug, PartialEq)]
pub struct Settings {
    /// The control law.
    pub law: Law,
    /// How many ticks are planned and previewed. By default, two time constants of the closed loop,
    /// within 10 to 100. It is lengthened to see past the model's delays if a state has limits, and
    /// to let a rate-limited input cross its range.
    pub horizon: Option<usize>,
    /// Estimates the constant load that the model misses, so that the target is met exactly.
    pub offset_free: bool,
    /// Fails a tick on which a state limit cannot be kept, instead of exceeding it as little as
    /// possible.
    pub hard_limits: bool,
    /// Feeds the model's nonlinear remainder forward. Without it, only the Jacobian is used.
    pub remainder: bool,
    /// For tube MPC, the largest error of a one-step prediction, per state and in its unit. Where
    /// an entry is `None`, or the list is empty, it is the largest error on the model's log.
    pub error_bounds: Vec<Option<f64>>,
}

impl Settings {
    /// The defaults of this law.
    pub fn new(law: Law) -> Self {
        Self {
            law,
            horizon: None,
            offset_free: false,
            hard_limits: false,
            remainder: true,
            error_bounds: Vec::new(),
        }
    }

    /// The defaults of [`Law::Lqr`].
    pub fn lqr() -> Self {
        Self::new(Law::Lqr)
    }

    /// The defaults of [`Law::Mpc`].
    pub fn mpc() -> Self {
        Self::new(Law::Mpc)
    }

    /// The defaults of [`Law::TubeMpc`].
    pub fn tube_mpc() -> Self {
        Self::new(Law::TubeMpc)
    }

    /// Sets the horizon.
    pub fn horizon(self, horizon: usize) -> Self {
        Self { horizon: Some(horizon), ..self }
    }

    /// Turns offset-free tracking on.
    pub fn offset_free(self) -> Self {
        Self { offset_free: true, ..self }
    }

    /// Sets the tube's error bound for every state.
    pub fn error_bounds(self, bounds: &[f64]) -> Self {
        Self { error_bounds: bounds.iter().copied().map(Some).collect(), ..self }
    }
}
