//! Message numbers beyond 32 bits.

use std::fs::File;
use std::os::unix::fs::FileExt;

use crate::stage::*;

/// Where a channel's file has the number of its newest message.
const HEAD: u64 = 256;

#[test]
fn order_full_and_empty_stay_right_across_two_to_the_32() {
    const CAPACITY: u64 = 1000;
    let stage = Stage::new();
    let meet = stage.meet().capacity(CAPACITY as usize);
    // The soak counts all the way. The quick run starts just short of the mark.
    let start = count((1 << 32) - 5500, 0);
    let observer = meet.observer::<u64>(NAME).unwrap();
    let file = File::options()
        .write(true)
        .open(meet.info(NAME).unwrap().unwrap().path)
        .unwrap();
    file.write_all_at(&start.to_ne_bytes(), HEAD).unwrap();
    let (mut consumer, mut producer) = (
        meet.consumer::<u64>(NAME).unwrap(),
        meet.producer::<u64>(NAME).unwrap(),
    );
    drop(observer);

    for first in (start..(1 << 32) + 5000).step_by(CAPACITY as usize) {
        (first..first + CAPACITY).for_each(|number| producer.try_push(number).unwrap());
        assert!(producer.try_push(0).is_err());
        (first..first + CAPACITY).for_each(|number| assert_eq!(consumer.try_pop(), Some(number)));
        assert_eq!(consumer.try_pop(), None);
    }
    assert!(meet.info(NAME).unwrap().unwrap().sent >= (1 << 32) + 5000);
}
