//! What only C++ nodes do.

use roplat::comm::create_ring_buffer;
use roplat_foreign_tests::Owner;
use roplat_foreign_tests::misnamed::Misnamed;
use roplat_foreign_tests::twins::cpp::Maker;

use crate::support::{assert_has, drain, failure, once};

#[test]
fn a_parameter_by_value_is_moved_only_from_the_last_ticket() {
    let (producer, mut destroyed) = create_ring_buffer(4);
    let (token, made) = once(Maker::new(producer), 1).unwrap();
    assert_has(
        &failure(Owner::new(), token.clone()),
        "this CppToken is shared and cannot be copied",
    );
    assert_eq!(destroyed.try_pop(), None);
    assert_eq!(once(Owner::new(), token).unwrap(), made);
    assert_eq!(drain(&mut destroyed), [1]);
}

#[test]
fn a_message_under_another_ones_name_is_refused_before_it_is_read() {
    let error = failure(Misnamed::new(0), ());
    assert_has(&error, "Rust has Sighting(16,8)");
    assert_has(&error, "where C++ has Sample(16,8)");
}
