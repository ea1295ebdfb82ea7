//! Transparent values, in every place of a chain.

use roplat::comm::{Producer, create_ring_buffer};
use roplat_foreign_tests::messages::Sample;

use super::nodes::{Digest, Scale, Sink, Source};
use crate::support::{drain, once, run};

fn sample(number: u64, value: f32) -> Sample {
    Sample { number, value, is_good: true }
}

#[test]
fn a_node_is_a_source_a_fan_in_target_or_a_sink() {
    #[roplat::system]
    async fn system(out: Producer<Sample>) {
        let (source, sink) = (Source::new(2), Sink::new(out));
        timer_4hz >> { (source, || 8.0) >> Scale::new(10) };
        timer_8hz >> { sink };
    }

    let (producer, mut consumer) = create_ring_buffer(8);
    run(system(producer).simulated()).unwrap();
    let (first, second) = (sample(10, 0.0), sample(11, 2.0));
    assert_eq!(drain(&mut consumer)[..4], [first, first, second, second]);
}

#[test]
fn texts_lists_options_and_tuples_cross_both_ways() {
    let mut digest = Digest::new("größe\0".into());
    let batch = [sample(1, 0.5), sample(u64::MAX, 1.5)].into_iter().collect();
    assert_eq!(
        once(&mut digest, (batch, Some("=€".into()))).unwrap(),
        ("größe\0=€".into(), vec![1, u64::MAX], Some(sample(u64::MAX, 1.5)))
    );
    // In its second run the node has the same object.
    let nothing = ([].into_iter().collect(), None);
    assert_eq!(once(&mut digest, nothing).unwrap(), ("größe\0".into(), vec![], None));
}
