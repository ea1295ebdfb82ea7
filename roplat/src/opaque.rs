//! Opaque messages: C++ and Python objects that Rust carries between nodes without looking inside.
//!
//! `#[roplat_msg(lang = "cpp")] struct Cloud;` makes `Cloud` a ticket that owns one reference to one
//! object. Cloning it shares the object, and the last ticket's drop destroys it. The manual is
//! `docs/foreign-nodes.md`.

use std::any::Any;
use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;

use crate::schema::Message;

/// C++, as the language of a [`TypeBinding`].
pub enum Cpp {}

/// Python, as the language of a [`TypeBinding`].
pub enum Python {}

/// A type that nodes of `Language` can take and give: any transparent message, and that language's
/// own opaque messages.
#[diagnostic::on_unimplemented(
    message = "a {Language} node cannot take or give `{Self}`",
    label = "not a message for {Language}",
    note = "a transparent message (`#[roplat_msg]`) suits every language; an opaque one (`#[roplat_msg(lang = …)]`) only its own"
)]
pub trait TypeBinding<Language>: Sized + Send + 'static {
    /// [`InPlace`] or [`ByBus`].
    type Passage;
}

/// The passage of a transparent message: the other language reads its bytes.
pub enum InPlace {}

/// The passage of an opaque message: its ticket crosses on the [`bus`].
pub enum ByBus {}

#[diagnostic::do_not_recommend]
impl<T: Message, Language> TypeBinding<Language> for T {
    type Passage = InPlace;
}

/// An opaque message. Implement it with `#[roplat_msg(lang = …)]`.
pub trait Opaque: Sized {
    /// The type's name, which in C++ is also that of the object's type.
    const NAME: &'static str;

    #[doc(hidden)]
    fn from_ticket(ticket: Ticket<Self>) -> Self;

    #[doc(hidden)]
    fn into_ticket(self) -> Ticket<Self>;
}

type Object = Arc<dyn Any + Send + Sync>;

/// A counted reference to the object of the opaque message `T`.
///
/// C++ takes the object for a `T` unchecked, so one message's ticket cannot become another's:
///
/// ```compile_fail,E0308
/// #[roplat::roplat_msg(lang = "cpp")]
/// struct Image;
/// #[roplat::roplat_msg(lang = "cpp")]
/// struct Cloud;
///
/// fn disguise(image: Image) -> Cloud {
///     Cloud(image.0)
/// }
/// ```
pub struct Ticket<T>(Object, PhantomData<fn(T) -> T>);

impl<T> Clone for Ticket<T> {
    fn clone(&self) -> Self {
        Self(Arc::clone(&self.0), PhantomData)
    }
}

impl<T> fmt::Debug for Ticket<T> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Pointer::fmt(&Arc::as_ptr(&self.0).cast::<()>(), formatter)
    }
}

/// The thread-local bus, on which tickets cross between Rust's types and a language's objects.
///
/// It is a queue. One side puts a call's opaque values on it, and the other takes them off before
/// any of the user's code runs. So it is empty between calls, and nothing is looked up by its type.
#[doc(hidden)]
pub mod bus {
    use std::any::Any;
    use std::cell::RefCell;
    use std::collections::VecDeque;
    use std::marker::PhantomData;
    use std::sync::Arc;

    use super::{Opaque, Ticket};

    thread_local! {
        static BUS: RefCell<VecDeque<super::Object>> = const { RefCell::new(VecDeque::new()) };
    }

    /// Rust's side: hands a value over.
    ///
    /// # Safety
    ///
    /// A language takes it next as this type, or the bus is [cleared](clear).
    pub unsafe fn send(value: impl Opaque) {
        let object = value.into_ticket().0;
        BUS.with_borrow_mut(|bus| bus.push_back(object));
    }

    /// Rust's side: takes what the language has [`put`].
    ///
    /// # Safety
    ///
    /// That is the object of a `T`.
    pub unsafe fn receive<T: Opaque>() -> T {
        T::from_ticket(Ticket(next(), PhantomData))
    }

    /// A language's side: hands over its reference to an object.
    pub fn put(object: impl Any + Send + Sync) {
        BUS.with_borrow_mut(|bus| bus.push_back(Arc::new(object)));
    }

    /// A language's side: takes what Rust has sent.
    pub fn take<Object: Any + Send + Sync>() -> Arc<Object> {
        let object = next().downcast();
        object.unwrap_or_else(|_| panic!("a ticket has reached another language than its own"))
    }

    /// Releases what a failed call has left.
    pub fn clear() {
        drop(BUS.take());
    }

    fn next() -> super::Object {
        BUS.with_borrow_mut(VecDeque::pop_front)
            .expect("the other side has put a ticket on the bus")
    }
}
