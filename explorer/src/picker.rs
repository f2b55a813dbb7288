//! A list to choose from, which narrows as one types.

use fuzzy_matcher::FuzzyMatcher;
use fuzzy_matcher::skim::SkimMatcherV2;

use crate::Settings;
use crate::trace::Scope;

/// What choosing something does.
#[derive(Clone)]
pub enum Pick {
    Step(usize),
    Scope(Option<Scope>),
    Settings(Box<Settings>),
}

pub struct Choice {
    /// What is matched.
    pub label: String,
    pub note: String,
    /// Whether it is in effect now.
    pub is_current: bool,
    pub pick: Pick,
}

pub struct Picker {
    pub title: &'static str,
    pub query: String,
    choices: Vec<Choice>,
    /// Indices into `choices`, the best first.
    matches: Vec<usize>,
    /// An index into `matches`.
    pub selected: usize,
}

impl Picker {
    pub fn new(title: &'static str, choices: Vec<Choice>) -> Picker {
        let selected = choices.iter().position(|it| it.is_current).unwrap_or(0);
        Picker {
            title,
            query: String::new(),
            matches: (0..choices.len()).collect(),
            choices,
            selected,
        }
    }

    pub fn edit(&mut self, edit: impl FnOnce(&mut String)) {
        edit(&mut self.query);
        let matcher = SkimMatcherV2::default().ignore_case();
        let score = |index: usize| {
            let (label, words) = (&self.choices[index].label, self.query.split_whitespace());
            let score = words.map(|word| matcher.fuzzy_match(label, word)).sum::<Option<i64>>()?;
            // Of two that match as well, the shorter is nearer to what was typed.
            Some((std::cmp::Reverse(score), label.len() * usize::from(score > 0), index))
        };
        let mut scored: Vec<_> = (0..self.choices.len()).filter_map(score).collect();
        scored.sort_unstable();
        (self.matches, self.selected) = (scored.into_iter().map(|it| it.2).collect(), 0);
    }

    pub fn move_by(&mut self, by: isize) {
        self.selected =
            self.selected.saturating_add_signed(by).min(self.matches.len().saturating_sub(1));
    }

    pub fn matches(&self) -> impl ExactSizeIterator<Item = &Choice> {
        self.matches.iter().map(|&index| &self.choices[index])
    }

    pub fn choice_count(&self) -> usize {
        self.choices.len()
    }

    /// The first match to show in so many rows.
    pub fn top(&self, rows: usize) -> usize {
        self.selected.saturating_sub(rows / 2).min(self.matches.len().saturating_sub(rows))
    }
}
