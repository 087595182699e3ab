//! From a window of physical history to scaled variables, and how those move from tick to tick.

use klift_core::{Real, Signals, State};
use serde::{Deserialize, Serialize};

use crate::motion::{Role, add_angles};
use crate::{Error, MAX_LIFTED_SIZE, Motion, Scale, Scaling, Source, Variable};

/// How an angle moves and is remembered. Either way, its present value is a sine and a cosine.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum AngleForm {
    /// Its sine and cosine move separately, and are its delays. Every step is then linear in the
    /// variables, as a lifted model needs.
    Point,
    /// It turns by an increment, and past turns are its delays. It stays on the unit circle.
    Turn,
}

/// Turns a [window](Signals) into scaled variables, and moves them on by a tick.
///
/// The variables are the present states, and then for each delay the states and the drive. An
/// invariant state has no present variable and its delays are changes, so that its value reaches
/// no feature.
///
/// One tick is described by *increments*: each state's scaled change, except that an angle in
/// [`AngleForm::Point`] has the changes of its sine and its cosine.
#[derive(Clone, Debug, PartialEq)]
pub struct Basis {
    signals: Signals,
    scaling: Scaling,
    delays: usize,
    angles: AngleForm,
    motions: Vec<Motion>,
    variables: Vec<Variable>,
    /// How many variables have no lag.
    present: usize,
}

impl Basis {
    /// The basis of a window with this many `delays`.
    pub fn new(
        signals: Signals,
        scaling: Scaling,
        delays: usize,
        angles: AngleForm,
    ) -> Result<Self, Error> {
        signals.validate()?;
        scaling.validate(&signals)?;
        let role = |state: &State| match state {
            State { invariant: true, .. } => Role::Invariant,
            State { angle: true, .. } => Role::Angle(angles),
            _ => Role::Plain,
        };
        let roles: Vec<Role> = signals.states.iter().map(role).collect();
        let at = |lag| variables_at(&roles, signals.drive_len(), lag);
        let present = at(0).len();
        let size = delays.saturating_mul(at(1).len()).saturating_add(present);
        if size > MAX_LIFTED_SIZE {
            return Err(Error::TooLarge { size, variables: size });
        }
        let variables = (0..=delays).flat_map(at).collect();
        let (mut motions, mut slot, mut row) = (Vec::new(), 0, 0);
        for (&role, &Scale { scale, .. }) in roles.iter().zip(&scaling.states) {
            motions.push(Motion { role, slot, row, scale });
            (slot, row) = (slot + role.present(), row + role.increments());
        }
        Ok(Self { signals, scaling, delays, angles, motions, variables, present })
    }

    /// The basis of the present state alone, in physical units.
    pub fn unscaled(signals: Signals) -> Result<Self, Error> {
        let scaling = Scaling::identity(&signals);
        Self::new(signals, scaling, 0, AngleForm::Point)
    }

    /// The signals.
    #[inline]
    pub fn signals(&self) -> &Signals {
        &self.signals
    }

    /// Their centres and scales.
    #[inline]
    pub fn scaling(&self) -> &Scaling {
        &self.scaling
    }

    /// How many past ticks the window holds.
    #[inline]
    pub fn delays(&self) -> usize {
        self.delays
    }

    /// How angles move and are remembered.
    pub fn angles(&self) -> AngleForm {
        self.angles
    }

    /// The length of a window.
    pub fn window_len(&self) -> usize {
        self.signals.window_len(self.delays)
    }

    /// What each variable stands for.
    #[inline]
    pub fn variables(&self) -> &[Variable] {
        &self.variables
    }

    /// How each state moves.
    #[inline]
    pub fn motions(&self) -> &[Motion] {
        &self.motions
    }

    /// What each increment changes, with [`Source::Change`] for a state that has no variable that
    /// the increment simply adds to.
    pub fn increments(&self) -> Vec<Source> {
        let roles: Vec<Role> = self.motions.iter().map(|motion| motion.role).collect();
        variables_at(&roles, 0, 1).iter().map(|variable| variable.source).collect()
    }

    /// The map from a variable's physical value to its scaled one.
    pub fn scale(&self, source: Source) -> Scale {
        match source {
            Source::State(state) => self.scaling.states[state],
            Source::Change(state) => Scale { centre: 0.0, ..self.scaling.states[state] },
            Source::Sine(_) | Source::Cosine(_) => Scale::IDENTITY,
            Source::Drive(drive) => self.scaling.drives[drive],
        }
    }

    /// Writes the variables of a window.
    pub fn encode(&self, window: &[f64], variables: &mut [f64]) {
        let past = |state: usize, lag| window[self.signals.state_slots(lag).start + state];
        for (&Variable { source, lag }, out) in self.variables.iter().zip(variables) {
            *out = self.scale(source).apply(match source {
                Source::State(state) => past(state, lag),
                Source::Sine(state) => past(state, lag).sin(),
                Source::Cosine(state) => past(state, lag).cos(),
                Source::Change(state) => {
                    self.signals.states[state].difference(past(state, lag - 1), past(state, lag))
                }
                Source::Drive(drive) => window[self.signals.drive_slots(lag).start + drive],
            });
        }
    }

    /// Writes the increments that lead from the physical state `now` to `next`.
    pub fn measure_increments(&self, now: &[f64], next: &[f64], increments: &mut [f64]) {
        for (index, &Motion { role, row, scale, .. }) in self.motions.iter().enumerate() {
            let (now, next) = (now[index], next[index]);
            if role == Role::Angle(AngleForm::Point) {
                increments[row] = next.sin() - now.sin();
                increments[row + 1] = next.cos() - now.cos();
            } else {
                let change = self.signals.states[index].difference(next, now);
                increments[row] = change / scale;
            }
        }
    }

    /// Moves `variables` on by one tick of `increments` under the scaled `drive`, and adds each
    /// state's physical change to `states`.
    #[inline(always)]
    pub fn advance<R: Real>(
        &self,
        increments: &[R],
        drive: &[R],
        variables: &mut [R],
        states: &mut [R],
    ) {
        self.remember(increments, drive, variables);
        for (motion, state) in self.motions.iter().zip(states) {
            motion.apply(increments, variables, Some(state));
        }
    }

    /// The derivative of [`advance`](Self::advance) on the variables, in reverse.
    ///
    /// `after` holds the variables that `increments` led to. `adjoint` comes as a gradient with
    /// respect to them, and leaves as that with respect to the variables before the tick. The
    /// gradient with respect to the increments is added to `increments_adjoint`.
    #[inline(always)]
    pub fn pull_back<R: Real>(
        &self,
        increments: &[R],
        after: &[R],
        adjoint: &mut [R],
        increments_adjoint: &mut [R],
    ) {
        let (present, past) = adjoint[..self.variables.len()].split_at_mut(self.present);
        for &Motion { role, slot, row, scale } in &self.motions {
            if role == Role::Angle(AngleForm::Turn) {
                let (by_sin, by_cos) = (present[slot], present[slot + 1]);
                increments_adjoint[row] +=
                    (by_sin * after[slot + 1] - by_cos * after[slot]) * scale;
                (present[slot], present[slot + 1]) =
                    add_angles((by_sin, by_cos), (increments[row] * -scale).sin_cos());
            } else {
                for part in 0..role.present() {
                    increments_adjoint[row + part] += present[slot + part];
                }
            }
            if self.delays > 0 {
                let sources = match role.remembers_change() {
                    true => &mut increments_adjoint[row..],
                    false => &mut present[slot..],
                };
                for (source, &newest) in sources.iter_mut().zip(&past[row..][..role.increments()]) {
                    *source += newest;
                }
            }
        }
        if let Some(block) = past.len().checked_div(self.delays) {
            past.copy_within(block.., 0);
            past[block * (self.delays - 1)..].fill(R::constant(0.0));
        }
    }

    /// The first half of [`advance`](Self::advance): ages the delayed variables by a tick, and
    /// makes the tick that is ending the newest of them.
    #[inline(always)]
    pub fn remember<R: Real>(&self, increments: &[R], drive: &[R], variables: &mut [R]) {
        if self.delays == 0 {
            return;
        }
        let (present, past) = variables[..self.variables.len()].split_at_mut(self.present);
        let block = past.len() / self.delays;
        past.copy_within(..past.len() - block, block);
        for &Motion { role, slot, row, .. } in &self.motions {
            let source =
                if role.remembers_change() { &increments[row..] } else { &present[slot..] };
            past[row..][..role.increments()].copy_from_slice(&source[..role.increments()]);
        }
        past[block - drive.len()..block].copy_from_slice(drive);
    }
}

fn variables_at(roles: &[Role], drives: usize, lag: usize) -> Vec<Variable> {
    let mut sources = Vec::new();
    for (state, role) in roles.iter().enumerate() {
        match role {
            _ if lag > 0 && role.remembers_change() => sources.push(Source::Change(state)),
            Role::Invariant => {}
            Role::Plain => sources.push(Source::State(state)),
            Role::Angle(_) => sources.extend([Source::Sine(state), Source::Cosine(state)]),
        }
    }
    if lag > 0 {
        sources.extend((0..drives).map(Source::Drive));
    }
    sources.into_iter().map(|source| Variable { source, lag }).collect()
}
