use roplat_macros::roplat_msg;

#[roplat_msg]
struct NoRepr(u8);

#[roplat_msg]
enum NoTag {
    A,
}

#[roplat_msg]
#[repr(C, packed)]
struct Packed(u8, u32);

#[roplat_msg]
#[repr(usize)]
enum Wide {
    A,
}

#[roplat_msg]
#[repr(C)]
struct Generic<T>(T);

#[roplat_msg]
#[repr(C)]
union Either {
    a: u8,
}

#[roplat_msg]
#[repr(C)]
struct Conditional {
    #[cfg(debug_assertions)]
    a: u8,
}

#[roplat_msg(verison = 2)]
#[repr(C)]
struct Misspelt;

fn main() {}
