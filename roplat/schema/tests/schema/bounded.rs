use std::collections::HashSet;
use std::fmt::Write;

use roplat_schema::{BoundedStr, BoundedVec, CapacityError};

#[test]
fn a_string_that_does_not_fit_changes_nothing() {
    let mut text: BoundedStr<4> = "abc".parse().unwrap();
    assert_eq!(
        text.push('é'),
        Err(CapacityError {
            needed: 5,
            capacity: 4
        })
    );
    assert!(text.set("longer").is_err() && write!(text, "{}", 10).is_err());
    assert_eq!(text, "abc");
    text.set("é").unwrap();
    assert_eq!(format!("{text:>3} {text:?}"), "  é \"é\"");
}

#[test]
fn what_a_string_held_before_does_not_count() {
    let mut text = BoundedStr::<4>::truncated("zzzzz");
    text.set("a").unwrap();
    assert!(HashSet::from([text]).contains("a"));
    assert!(text == BoundedStr::<4>::truncated("a") && text < BoundedStr::truncated("ab"));
}

#[test]
fn a_vector_behaves_as_a_vec_within_its_capacity() {
    let mut rng = fastrand::Rng::with_seed(1);
    let (mut bounded, mut model) = (BoundedVec::<u64, 5>::new(), Vec::new());
    for _ in 0..5000 {
        let (item, count, mut next) = (rng.u64(..), rng.usize(..8), model.clone());
        let result = match rng.u8(..5) {
            0 => {
                next.push(item);
                bounded.push(item)
            }
            1 => {
                next.resize(count, item);
                bounded.resize(count, item)
            }
            2 => {
                next.extend(vec![item; count]);
                bounded.extend_from_slice(&vec![item; count])
            }
            3 => {
                next.truncate(count);
                bounded.truncate(count);
                Ok(())
            }
            _ => {
                assert_eq!(bounded.pop(), next.pop());
                Ok(())
            }
        };
        assert_eq!(result.is_ok(), next.len() <= 5);
        if result.is_ok() {
            model = next;
        }
        assert_eq!(bounded, model);
    }
}
