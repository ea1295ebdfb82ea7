//! Channel ends that Rust hands over.

use roplat::comm::{Frame, create_ring_buffer, create_triple_buffer};
use roplat_foreign_tests::messages::{Grid, Sample, Sighting};

use super::nodes::{Framer, Lender, Locator};
use crate::support::once;

fn sight(grid: &Grid) -> Sighting {
    Sighting { id: grid.cells[0], address: std::ptr::from_ref(grid).addr() as u64 }
}

#[test]
fn a_node_reads_the_very_memory_that_rust_wrote() {
    let (mut publisher, mut subscribers) = create_triple_buffer::<Grid>(2);
    let (mut producer, consumer) = create_ring_buffer::<Grid>(4);
    publisher.publish(Grid { cells: [7; 512] });
    let mut loan = producer.loan().unwrap();
    loan.cells.fill(8);
    let queued = sight(&loan);
    loan.commit();

    let seen = once(Locator::new(subscribers.remove(0), consumer), ()).unwrap();
    assert_eq!(seen, (sight(subscribers[0].get_latest().unwrap()), queued));
}

#[test]
fn a_node_writes_in_place_and_gives_the_end_back() {
    let (publisher, mut subscribers) = create_triple_buffer::<Grid>(1);
    let (address, mut publisher) = once(Lender::new(), publisher).unwrap();
    assert_eq!(sight(subscribers[0].get_latest().unwrap()), Sighting { id: 5, address });

    publisher.publish(Grid { cells: [6; 512] });
    assert_eq!(subscribers[0].get_latest().unwrap().cells[0], 6);
}

#[test]
fn ends_of_variable_size_work_and_close_with_their_node() {
    let (mut bytes, input) = create_ring_buffer::<[u8]>(4);
    let (output, mut frames) = create_ring_buffer::<Frame<Sample, u8>>(4);
    bytes.try_push(b"abc").unwrap();
    once(Framer::new(input, output), ()).unwrap();

    let (header, data) = frames.try_pop().unwrap();
    assert_eq!((header.number, &data[..]), (3, &b"abc"[..]));
    assert_eq!(bytes.status(), roplat::comm::Status::PeerGone);
}
