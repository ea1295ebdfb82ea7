use roplat::TypeBinding;
use roplat::opaque::{Cpp, Python};

#[roplat::roplat_msg(lang = "cpp")]
#[derive(Clone, Debug)]
struct Cloud;

#[roplat::roplat_msg(lang = "py")]
struct Image;

fn bind<Language, T: TypeBinding<Language> + Clone>() {}

fn main() {
    bind::<Cpp, Cloud>();
    bind::<Python, Image>();
    bind::<Cpp, f64>();
    bind::<Python, f64>();

    bind::<Python, Cloud>();
    bind::<Cpp, Image>();
}
