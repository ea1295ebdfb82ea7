//! Each form of value as a [`Slot`], and back. `roplat/node/shapes.h` is the other side.

use std::marker::PhantomData;
use std::ops::Deref;
use std::slice;

use roplat::NodeResult;
use roplat::comm::{Consumer, Producer, Publisher, Shareable, Subscriber};
use roplat::opaque::{ByBus, InPlace, Opaque, bus};
use roplat::schema::Message;
use roplat_ffi::{EndHandle, RawEnd, from_handle, into_handle};

use super::bridge::Slot;
use crate::values::{Gate, for_tuples};

/// Passes one value.
pub trait Shape: Sized {
    type Value;
    /// What stays in Rust during the call.
    type Held;

    fn new() -> Self;

    /// The layout or the name of the type within.
    fn describe() -> String;

    fn hold(value: Self::Value) -> NodeResult<Self::Held>;

    fn slot(held: &Self::Held) -> Slot;

    /// # Safety
    ///
    /// C++ has just written `slot`, and the bus, for a shape with the same description.
    unsafe fn take(&self, slot: Slot) -> NodeResult<Self::Value>;
}

/// Passes all arguments of a call, or all its results, as [`Shape`] does one.
pub trait Shapes: Sized {
    type Values;
    type Held;
    type Slots: AsRef<[Slot]> + AsMut<[Slot]>;
    const EMPTY: Self::Slots;

    fn new() -> Self;

    fn describe() -> Vec<String>;

    fn hold(values: Self::Values) -> NodeResult<Self::Held>;

    fn slots(held: &Self::Held) -> Self::Slots;

    /// # Safety
    ///
    /// As for [`Shape::take`].
    unsafe fn take(&self, slots: &Self::Slots) -> NodeResult<Self::Values>;
}

macro_rules! tuple {
    ($($name:ident $index:tt)*) => {
        #[allow(unused, clippy::unused_unit, reason = "the empty tuple passes nothing")]
        impl<$($name: Shape),*> Shapes for ($($name,)*) {
            type Values = ($($name::Value,)*);
            type Held = ($($name::Held,)*);
            type Slots = [Slot; <[usize]>::len(&[$($index),*])];
            const EMPTY: Self::Slots = [Slot::EMPTY; _];

            fn new() -> Self {
                ($($name::new(),)*)
            }

            fn describe() -> Vec<String> {
                vec![$($name::describe()),*]
            }

            #[inline]
            fn hold(values: Self::Values) -> NodeResult<Self::Held> {
                Ok(($($name::hold(values.$index)?,)*))
            }

            #[inline]
            fn slots(held: &Self::Held) -> Self::Slots {
                [$($name::slot(&held.$index)),*]
            }

            #[inline]
            unsafe fn take(&self, slots: &Self::Slots) -> NodeResult<Self::Values> {
                // SAFETY: passed on from the caller.
                unsafe { Ok(($(self.$index.take(slots[$index])?,)*)) }
            }
        }
    };
}

for_tuples!(tuple);

/// A number or a message, which crosses by the passage `P`.
pub struct Single<T, P>(Gate<T>, PhantomData<P>);

impl<T: Message> Shape for Single<T, InPlace> {
    type Value = T;
    type Held = T;

    fn new() -> Self {
        Self(Gate::new(), PhantomData)
    }

    fn describe() -> String {
        format!("{:#}", T::LAYOUT)
    }

    #[inline]
    fn hold(value: T) -> NodeResult<T> {
        Ok(value)
    }

    #[inline]
    fn slot(held: &T) -> Slot {
        Slot::of(held, 1)
    }

    #[inline]
    unsafe fn take(&self, slot: Slot) -> NodeResult<T> {
        // SAFETY: the slot points to a C++ value with the same layout.
        unsafe { self.0.admit(slot.data.cast()) }
    }
}

impl<T: Opaque> Shape for Single<T, ByBus> {
    type Value = T;
    type Held = ();

    fn new() -> Self {
        Self(Gate::UNUSED, PhantomData)
    }

    fn describe() -> String {
        T::NAME.to_owned()
    }

    fn hold(value: T) -> NodeResult {
        // SAFETY: C++ reads the values of a call in this order, and a failed call clears the bus.
        unsafe { bus::send(value) };
        Ok(())
    }

    fn slot((): &()) -> Slot {
        Slot::EMPTY
    }

    unsafe fn take(&self, _: Slot) -> NodeResult<T> {
        // SAFETY: passed on from the caller.
        Ok(unsafe { bus::receive() })
    }
}

/// A `String`.
pub struct Text;

impl Shape for Text {
    type Value = String;
    type Held = String;

    fn new() -> Self {
        Self
    }

    fn describe() -> String {
        "String".to_owned()
    }

    fn hold(value: String) -> NodeResult<String> {
        Ok(value)
    }

    fn slot(held: &String) -> Slot {
        Slot::of(held.as_ptr(), held.len())
    }

    unsafe fn take(&self, slot: Slot) -> NodeResult<String> {
        let bytes = match slot.len {
            0 => &[],
            // SAFETY: the slot points to that many characters.
            len => unsafe { slice::from_raw_parts(slot.data.cast(), len) },
        };
        let text = str::from_utf8(bytes).map_err(|error| format!("it gave a text with {error}"))?;
        Ok(text.to_owned())
    }
}

/// An `Option`.
pub struct Optional<S>(S);

impl<S: Shape> Shape for Optional<S> {
    type Value = Option<S::Value>;
    type Held = Option<S::Held>;

    fn new() -> Self {
        Self(S::new())
    }

    fn describe() -> String {
        S::describe()
    }

    fn hold(value: Self::Value) -> NodeResult<Self::Held> {
        value.map(S::hold).transpose()
    }

    fn slot(held: &Self::Held) -> Slot {
        held.as_ref().map_or(
            Slot {
                is_none: true,
                ..Slot::EMPTY
            },
            S::slot,
        )
    }

    unsafe fn take(&self, slot: Slot) -> NodeResult<Self::Value> {
        // SAFETY: passed on from the caller.
        (!slot.is_none)
            .then(|| unsafe { self.0.take(slot) })
            .transpose()
    }
}

/// A `Vec` or a `Batch`.
pub struct List<C, S>(S, PhantomData<fn() -> C>);

impl<C: Deref<Target = [T]> + FromIterator<T>, T: Message> Shape for List<C, Single<T, InPlace>> {
    type Value = C;
    type Held = C;

    fn new() -> Self {
        Self(Shape::new(), PhantomData)
    }

    fn describe() -> String {
        Single::<T, InPlace>::describe()
    }

    fn hold(values: C) -> NodeResult<C> {
        const {
            assert!(
                size_of::<T>() != 0,
                "in C++ an empty message has a size, so it cannot be in a list"
            )
        };
        Ok(values)
    }

    fn slot(held: &C) -> Slot {
        let values: &[T] = held;
        Slot::of(values.as_ptr(), values.len())
    }

    unsafe fn take(&self, slot: Slot) -> NodeResult<C> {
        // SAFETY: the slot points to that many elements.
        let take = |index| unsafe { self.0.take(Slot::of(slot.data.cast::<T>().add(index), 1)) };
        (0..slot.len).map(take).collect()
    }
}

impl<C: IntoIterator<Item = T> + FromIterator<T>, T: Opaque> Shape for List<C, Single<T, ByBus>> {
    type Value = C;
    /// How many are on the bus.
    type Held = usize;

    fn new() -> Self {
        Self(Shape::new(), PhantomData)
    }

    fn describe() -> String {
        Single::<T, ByBus>::describe()
    }

    fn hold(values: C) -> NodeResult<usize> {
        let mut each = values.into_iter().map(Single::<T, ByBus>::hold);
        each.try_fold(0, |sent, held| held.map(|()| sent + 1))
    }

    fn slot(&len: &usize) -> Slot {
        Slot { len, ..Slot::EMPTY }
    }

    unsafe fn take(&self, slot: Slot) -> NodeResult<C> {
        // SAFETY: C++ has put that many on the bus.
        (0..slot.len)
            .map(|_| unsafe { self.0.take(slot) })
            .collect()
    }
}

/// A channel end, as the class of the same name in `roplat/comm.h`.
pub struct Handle<E>(PhantomData<fn() -> E>);

macro_rules! ends {
    ($($end:ident($raw:ident))*) => {$(
        impl<T: Shareable + ?Sized> Shape for Handle<$end<T>> {
            type Value = $end<T>;
            type Held = *mut EndHandle;

            fn new() -> Self {
                Self(PhantomData)
            }

            fn describe() -> String {
                format!("{:#}", T::schema())
            }

            fn hold(end: $end<T>) -> NodeResult<Self::Held> {
                Ok(into_handle(end.into_raw())?)
            }

            fn slot(held: &Self::Held) -> Slot {
                Slot::of(*held, 0)
            }

            /// What stays in C++ is a closed end.
            unsafe fn take(&self, slot: Slot) -> NodeResult<$end<T>> {
                match from_handle(slot.data.cast_mut().cast())? {
                    RawEnd::$raw(raw) => Ok($end::from_raw(raw)?),
                    _ => Err(concat!("it gave no ", stringify!($end)).into()),
                }
            }
        }
    )*};
}

ends!(Producer(Writer) Consumer(Reader) Publisher(Writer) Subscriber(Reader));
