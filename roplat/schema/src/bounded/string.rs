use std::borrow::Borrow;
use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::ops::Deref;
use std::str::FromStr;

use super::{CapacityError, fit};

/// A string of at most `N` bytes of UTF-8, stored in place. It dereferences to `str`.
///
/// ```
/// use roplat_schema::BoundedStr;
///
/// let mut frame: BoundedStr<16> = "base".parse()?;
/// frame.push_str("_link")?;
/// assert_eq!(frame, "base_link");
/// assert_eq!(BoundedStr::<4>::truncated("naïve"), "naï");
/// # Ok::<(), roplat_schema::CapacityError>(())
/// ```
#[derive(Clone, Copy)]
#[repr(C)]
pub struct BoundedStr<const N: usize> {
    /// At most `N`, and so many bytes are UTF-8.
    len: u32,
    bytes: [u8; N],
}

impl<const N: usize> BoundedStr<N> {
    /// The most bytes that it holds.
    pub const CAPACITY: usize = N;

    /// The empty string.
    pub const fn new() -> Self {
        Self {
            len: 0,
            bytes: [0; N],
        }
    }

    /// As many whole characters of `text` as fit.
    pub fn truncated(text: &str) -> Self {
        let mut end = text.len().min(N);
        while !text.is_char_boundary(end) {
            end -= 1;
        }
        text[..end].parse().expect("it is cut to fit")
    }

    /// The text.
    pub fn as_str(&self) -> &str {
        // SAFETY: only whole strings are appended, and foreign bytes have passed the checker.
        unsafe { str::from_utf8_unchecked(&self.bytes[..self.len as usize]) }
    }

    /// Appends all of `text`, or nothing.
    pub fn push_str(&mut self, text: &str) -> Result<(), CapacityError> {
        let start = self.len as usize;
        self.len = fit::<N>(start + text.len())?;
        self.bytes[start..][..text.len()].copy_from_slice(text.as_bytes());
        Ok(())
    }

    /// Appends a character.
    pub fn push(&mut self, character: char) -> Result<(), CapacityError> {
        self.push_str(character.encode_utf8(&mut [0; 4]))
    }

    /// Replaces the text, if the new one fits.
    pub fn set(&mut self, text: &str) -> Result<(), CapacityError> {
        fit::<N>(text.len())?;
        self.clear();
        self.push_str(text)
    }

    /// Makes it empty.
    pub fn clear(&mut self) {
        self.len = 0;
    }
}

impl<const N: usize> Default for BoundedStr<N> {
    fn default() -> Self {
        Self::new()
    }
}

impl<const N: usize> Deref for BoundedStr<N> {
    type Target = str;

    fn deref(&self) -> &str {
        self.as_str()
    }
}

impl<const N: usize> AsRef<str> for BoundedStr<N> {
    fn as_ref(&self) -> &str {
        self
    }
}

impl<const N: usize> Borrow<str> for BoundedStr<N> {
    fn borrow(&self) -> &str {
        self
    }
}

impl<const N: usize> FromStr for BoundedStr<N> {
    type Err = CapacityError;

    fn from_str(text: &str) -> Result<Self, CapacityError> {
        let mut string = Self::new();
        string.push_str(text).map(|()| string)
    }
}

impl<const N: usize> TryFrom<&str> for BoundedStr<N> {
    type Error = CapacityError;

    fn try_from(text: &str) -> Result<Self, CapacityError> {
        text.parse()
    }
}

impl<const N: usize> fmt::Write for BoundedStr<N> {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.push_str(text).map_err(|_| fmt::Error)
    }
}

impl<const N: usize> fmt::Display for BoundedStr<N> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.as_str().fmt(f)
    }
}

impl<const N: usize> fmt::Debug for BoundedStr<N> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.as_str().fmt(f)
    }
}

impl<const N: usize, Other: AsRef<str> + ?Sized> PartialEq<Other> for BoundedStr<N> {
    fn eq(&self, other: &Other) -> bool {
        self.as_str() == other.as_ref()
    }
}

impl<const N: usize> Eq for BoundedStr<N> {}

impl<const N: usize> PartialOrd for BoundedStr<N> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl<const N: usize> Ord for BoundedStr<N> {
    fn cmp(&self, other: &Self) -> Ordering {
        self.as_str().cmp(other)
    }
}

impl<const N: usize> Hash for BoundedStr<N> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.as_str().hash(state);
    }
}
