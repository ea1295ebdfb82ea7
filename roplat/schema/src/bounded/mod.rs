//! Strings and vectors that lie within a message.

mod string;
mod vec;

pub use string::BoundedStr;
pub use vec::BoundedVec;

/// The contents would not fit in a [`BoundedStr`] or a [`BoundedVec`], which is left unchanged.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("a length of {needed} is past the capacity of {capacity}")]
pub struct CapacityError {
    /// The length that was asked for.
    pub needed: usize,
    /// The greatest length that fits.
    pub capacity: usize,
}

/// `needed` as a stored length, if it fits in `N`.
const fn fit<const N: usize>(needed: usize) -> Result<u32, CapacityError> {
    const { assert!(N <= u32::MAX as usize, "the capacity must fit in a u32") };
    if needed <= N {
        Ok(needed as u32)
    } else {
        Err(CapacityError {
            needed,
            capacity: N,
        })
    }
}
