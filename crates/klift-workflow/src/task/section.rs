//! Typed access to one table of a task, with errors that name the key and its line.

use std::path::PathBuf;

use klift_core::{Interval, nearest_name};
use toml::de::{DeTable, DeValue};
use toml::{Table, Value};

use super::TaskFile;
use crate::Error;

/// How much of a wrong value a message repeats.
const QUOTED_CHARS: usize = 48;

/// The largest whole number that a float holds exactly.
const MAX_WHOLE_FLOAT: f64 = (1_u64 << f64::MANTISSA_DIGITS) as f64;

/// One table of a task. A table that is absent reads as an empty one.
#[derive(Clone)]
pub(crate) struct Section<'a> {
    file: &'a TaskFile,
    /// The keys, and the positions in lists, that lead here.
    path: Vec<String>,
    table: Option<&'a Table>,
}

impl<'a> Section<'a> {
    pub(crate) fn root(file: &'a TaskFile) -> Self {
        Self { file, path: Vec::new(), table: Some(&file.table) }
    }

    pub(crate) fn keys(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        self.table.into_iter().flat_map(Table::keys).map(String::as_str)
    }

    pub(crate) fn has(&self, key: &str) -> bool {
        self.value(key).is_some()
    }

    fn value(&self, key: &str) -> Option<&'a Value> {
        self.table?.get(key)
    }

    /// The key's value, if it is there. `convert` fails on any but the `expected` kind.
    pub(crate) fn get<T>(
        &self,
        key: &str,
        expected: &str,
        convert: impl FnOnce(&'a Value) -> Option<T>,
    ) -> Result<Option<T>, Error> {
        let Some(value) = self.value(key) else { return Ok(None) };
        convert(value).map(Some).ok_or_else(|| {
            let found: String = value.to_string().chars().take(QUOTED_CHARS).collect();
            self.error(key, format!("must be {expected}, not {found}"))
        })
    }

    pub(crate) fn number(&self, key: &str) -> Result<Option<f64>, Error> {
        self.get(key, "a number", Self::as_number)
    }

    /// An integer is taken for the float of the same value.
    pub(crate) fn as_number(value: &Value) -> Option<f64> {
        let number = value.as_float().or(value.as_integer().map(|integer| integer as f64));
        number.filter(|number| !number.is_nan())
    }

    /// A list of exactly `N` numbers.
    pub(crate) fn as_numbers<const N: usize>(value: &Value) -> Option<[f64; N]> {
        let numbers: Option<Vec<_>> = value.as_array()?.iter().map(Self::as_number).collect();
        numbers?.try_into().ok()
    }

    /// A list of exactly `N` names.
    pub(crate) fn as_names<const N: usize>(value: &Value) -> Option<[&str; N]> {
        let names: Option<Vec<_>> = value.as_array()?.iter().map(Value::as_str).collect();
        names?.try_into().ok()
    }

    pub(crate) fn count<T: TryFrom<i64>>(&self, key: &str) -> Result<Option<T>, Error> {
        self.get(key, "a whole number, 0 or more", Self::as_count)
    }

    /// A float is taken for the integer of the same value.
    pub(crate) fn as_count<T: TryFrom<i64>>(value: &Value) -> Option<T> {
        let whole =
            value.as_float().filter(|float| float.fract() == 0.0 && *float < MAX_WHOLE_FLOAT);
        value.as_integer().or(whole.map(|float| float as i64))?.try_into().ok()
    }

    pub(crate) fn flag(&self, key: &str) -> Result<Option<bool>, Error> {
        self.get(key, "true or false", Value::as_bool)
    }

    pub(crate) fn text(&self, key: &str) -> Result<Option<&'a str>, Error> {
        self.get(key, "text in quotes", Value::as_str)
    }

    /// A path, relative to the task file.
    pub(crate) fn path(&self, key: &str) -> Result<Option<PathBuf>, Error> {
        Ok(self.text(key)?.map(|name| self.file.locate(name)))
    }

    pub(crate) fn interval(&self, key: &str) -> Result<Option<Interval>, Error> {
        let pair = self.get(key, "two numbers, [low, high]", Self::as_numbers)?;
        Ok(pair.map(|[low, high]| Interval::new(low, high)))
    }

    /// What one of a few words stands for.
    pub(crate) fn choice<T: Copy>(
        &self,
        key: &str,
        choices: &[(&str, T)],
    ) -> Result<Option<T>, Error> {
        let Some(word) = self.text(key)? else { return Ok(None) };
        let found = choices.iter().find(|(name, _)| name.eq_ignore_ascii_case(word.trim()));
        found.map(|&(_, choice)| Some(choice)).ok_or_else(|| {
            let names: Vec<_> = choices.iter().map(|&(name, _)| name).collect();
            self.error(key, format!("cannot be \"{word}\"{}", hint(word, &names)))
        })
    }

    /// The table under a key.
    pub(crate) fn section(&self, key: &str) -> Result<Self, Error> {
        let expected = format!("a table, as in [{}]", self.name(key));
        Ok(self.child([key.to_owned()], self.get(key, &expected, Value::as_table)?))
    }

    /// The tables of a list such as `[[obstacle]]`. A single table is a list of one.
    pub(crate) fn list(&self, key: &str) -> Result<Vec<Self>, Error> {
        let tables = self.get(key, &format!("tables, as in [[{key}]]"), |value| match value {
            Value::Array(items) => items.iter().map(Value::as_table).collect(),
            single => Some(vec![single.as_table()?]),
        })?;
        let item = |(table, number): (_, usize)| {
            self.child([key.to_owned(), number.to_string()], Some(table))
        };
        Ok(tables.into_iter().flatten().zip(1..).map(item).collect())
    }

    fn child(&self, steps: impl IntoIterator<Item = String>, table: Option<&'a Table>) -> Self {
        Self { file: self.file, path: self.path.iter().cloned().chain(steps).collect(), table }
    }

    /// Refuses the first key that is not among the `known` ones. `kind` is "key", "state" and so on.
    pub(crate) fn allow(&self, kind: &str, known: &[&str]) -> Result<(), Error> {
        let Some(key) = self.keys().find(|key| !known.contains(key)) else { return Ok(()) };
        let mut why = format!("is an unknown {kind}{}", hint(key, known));
        if known.iter().any(|name| name.strip_prefix(key).is_some_and(|rest| rest.starts_with('.')))
        {
            why += "; a name with a dot goes in quotes";
        }
        Err(self.error(key, why))
    }

    /// The full name of a key: `input.left.limits`.
    pub(crate) fn name(&self, key: &str) -> String {
        self.path.iter().map(String::as_str).chain([key]).collect::<Vec<_>>().join(".")
    }

    /// An error that reads "`key` `why`", at the key's line or else at its table's.
    pub(crate) fn error(&self, key: &str, why: impl AsRef<str>) -> Error {
        self.file.error_at(self.offset(key), format!("`{}` {}", self.name(key), why.as_ref()))
    }

    /// An error for a key that must be there. `example` is a value for it.
    pub(crate) fn missing(&self, key: &str, example: &str) -> Error {
        self.error(key, format!("is required, as in {key} = {example}"))
    }

    /// An error that a controller or a model found in this task.
    pub(crate) fn refused(&self, problem: impl ToString) -> Error {
        self.file.error_at(None, problem)
    }

    fn offset(&self, key: &str) -> Option<usize> {
        let document = DeValue::Table(DeTable::parse(&self.file.text).ok()?.into_inner());
        let (mut value, mut offset) = (&document, None);
        for step in self.path.iter().map(String::as_str).chain([key]) {
            let item = || value.get(step.parse::<usize>().ok()?.checked_sub(1)?);
            let Some(inner) = value.get(step).or_else(item) else { break };
            (value, offset) = (inner.get_ref(), Some(inner.span().start));
        }
        offset
    }
}

fn hint(word: &str, known: &[&str]) -> String {
    let nearest = nearest_name(word, known.iter().copied());
    nearest.map_or("; there are none".to_owned(), |nearest| {
        format!("; did you mean `{nearest}`? (valid: {})", known.join(", "))
    })
}
