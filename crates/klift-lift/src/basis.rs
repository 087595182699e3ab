//! From a window of physical history to scaled variables, and how those move from tick to tick.

use klift_core::{Real, Signals, State};
use serde::{Deserialize, Serialize};

use crate::{Error, MAX_LIFTED_SIZE, Scale, Scaling, Source, Variable};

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

/// How one state enters the variables.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Role {
    Plain,
    Invariant,
    Angle(AngleForm),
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
    roles: Vec<Role>,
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
        Ok(Self { signals, scaling, delays, angles, roles, variables, present })
    }

    /// The basis of the present state alone, in physical units.
    pub fn unscaled(signals: Signals) -> Result<Self, Error> {
        let scaling = Scaling::identity(&signals);
        Self::new(signals, scaling, 0, AngleForm::Point)
    }

    /// The signals.
    pub fn signals(&self) -> &Signals {
        &self.signals
    }

    /// Their centres and scales.
    pub fn scaling(&self) -> &Scaling {
        &self.scaling
    }

    /// How many past ticks the window holds.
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
    pub fn variables(&self) -> &[Variable] {
        &self.variables
    }

    /// What each increment changes, with [`Source::Change`] for a state that has no variable that
    /// the increment simply adds to.
    pub fn increments(&self) -> Vec<Source> {
        variables_at(&self.roles, 0, 1).iter().map(|variable| variable.source).collect()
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
        let mut row = 0;
        for (index, &role) in self.roles.iter().enumerate() {
            let (now, next) = (now[index], next[index]);
            if role == Role::Angle(AngleForm::Point) {
                increments[row] = next.sin() - now.sin();
                increments[row + 1] = next.cos() - now.cos();
            } else {
                let change = self.signals.states[index].difference(next, now);
                increments[row] = change / self.scaling.states[index].scale;
            }
            row += role.increments();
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
        let (present, past) = variables[..self.variables.len()].split_at_mut(self.present);
        if self.delays > 0 {
            self.remember(present, increments, drive, past);
        }
        let (mut slot, mut row) = (0, 0);
        for ((&role, scale), state) in self.roles.iter().zip(&self.scaling.states).zip(states) {
            match role {
                Role::Plain => {
                    present[slot] += increments[row];
                    *state += increments[row] * scale.scale;
                }
                Role::Invariant => *state += increments[row] * scale.scale,
                Role::Angle(AngleForm::Point) => {
                    let (sin, cos) = (present[slot], present[slot + 1]);
                    let (rise, run) = (increments[row], increments[row + 1]);
                    *state +=
                        (rise * cos - run * sin).atan2((sin + rise) * sin + (cos + run) * cos);
                    (present[slot], present[slot + 1]) = (sin + rise, cos + run);
                }
                Role::Angle(AngleForm::Turn) => {
                    let turn = increments[row] * scale.scale;
                    (present[slot], present[slot + 1]) =
                        add_angles((present[slot], present[slot + 1]), turn.sin_cos());
                    *state += turn;
                }
            }
            (slot, row) = (slot + role.present(), row + role.increments());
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
        let (mut slot, mut row) = (0, 0);
        for (&role, scale) in self.roles.iter().zip(&self.scaling.states) {
            if role == Role::Angle(AngleForm::Turn) {
                let (by_sin, by_cos) = (present[slot], present[slot + 1]);
                increments_adjoint[row] +=
                    (by_sin * after[slot + 1] - by_cos * after[slot]) * scale.scale;
                (present[slot], present[slot + 1]) =
                    add_angles((by_sin, by_cos), (increments[row] * -scale.scale).sin_cos());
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
            (slot, row) = (slot + role.present(), row + role.increments());
        }
        if let Some(block) = past.len().checked_div(self.delays) {
            past.copy_within(block.., 0);
            past[block * (self.delays - 1)..].fill(R::constant(0.0));
        }
    }

    /// Ages the delayed variables by a tick, and makes the tick that is ending the newest of them.
    #[inline(always)]
    fn remember<R: Real>(&self, present: &[R], increments: &[R], drive: &[R], past: &mut [R]) {
        let block = past.len() / self.delays;
        past.copy_within(..past.len() - block, block);
        let (mut slot, mut row) = (0, 0);
        for &role in &self.roles {
            let source =
                if role.remembers_change() { &increments[row..] } else { &present[slot..] };
            past[row..][..role.increments()].copy_from_slice(&source[..role.increments()]);
            (slot, row) = (slot + role.present(), row + role.increments());
        }
        past[row..block].copy_from_slice(drive);
    }
}

impl Role {
    /// How many variables without lag the state has.
    #[inline(always)]
    fn present(self) -> usize {
        match self {
            Self::Invariant => 0,
            Self::Plain => 1,
            Self::Angle(_) => 2,
        }
    }

    /// How many increments the state has, and as many variables at each delay.
    #[inline(always)]
    fn increments(self) -> usize {
        if self == Self::Angle(AngleForm::Point) { 2 } else { 1 }
    }

    #[inline(always)]
    fn remembers_change(self) -> bool {
        matches!(self, Self::Invariant | Self::Angle(AngleForm::Turn))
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

/// The sine and cosine of a sum of two angles, from their own.
#[inline(always)]
pub(crate) fn add_angles<R: Real>((sin_a, cos_a): (R, R), (sin_b, cos_b): (R, R)) -> (R, R) {
    (sin_a * cos_b + cos_a * sin_b, cos_a * cos_b - sin_a * sin_b)
}
