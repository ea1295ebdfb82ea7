//! Storage that a constant borrows and a run-time value owns, so that one tree serves both.

use std::fmt;

#[derive(Clone)]
pub(super) enum List<T: 'static> {
    Static(&'static [T]),
    Owned(Vec<T>),
}

impl<T> List<T> {
    pub(super) const fn as_slice(&self) -> &[T] {
        match self {
            Self::Static(items) => items,
            Self::Owned(items) => items.as_slice(),
        }
    }
}

impl<T: PartialEq> PartialEq for List<T> {
    fn eq(&self, other: &Self) -> bool {
        self.as_slice() == other.as_slice()
    }
}

impl<T: Eq> Eq for List<T> {}

impl<T: fmt::Debug> fmt::Debug for List<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.as_slice().fmt(f)
    }
}

/// A list of one, since a constant cannot look into a `Box`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct One<T: 'static>(List<T>);

impl<T> One<T> {
    pub(super) const fn borrowed(item: &'static T) -> Self {
        Self(List::Static(std::slice::from_ref(item)))
    }

    pub(super) fn owned(item: T) -> Self {
        Self(List::Owned(vec![item]))
    }

    pub(super) const fn get(&self) -> &T {
        &self.0.as_slice()[0]
    }
}

pub(super) type Name = std::borrow::Cow<'static, str>;

pub(super) const fn name_text(name: &Name) -> &str {
    match name {
        Name::Borrowed(text) => text,
        Name::Owned(text) => text.as_str(),
    }
}
