//! The three languages in one system.

use roplat::comm::{create_ring_buffer, create_triple_buffer};
use roplat_foreign_tests::messages::{Grid, Sighting};
use roplat_foreign_tests::twins::{cpp, python};

use crate::support::run;

#[test]
fn all_three_see_one_value_at_one_address() {
    #[roplat::system]
    async fn system() -> roplat::Result<[u64; 3]> {
        let (mut publisher, mut readers) = create_triple_buffer::<Grid>(3);
        publisher.publish(Grid { cells: [7; 512] });
        let [first, second] = [(); 2].map(|()| {
            let (mut producer, consumer) = create_ring_buffer::<Grid>(1);
            assert!(producer.try_push(Grid { cells: [0; 512] }).is_ok());
            consumer
        });
        let in_cpp = cpp::Locator::new(readers.remove(0), first);
        let in_python = python::Locator::new(readers.remove(0), second);
        let in_rust = move || std::ptr::from_ref(readers[0].get_latest().unwrap()).addr() as u64;
        let address = |(latest, _): (Sighting, Sighting)| latest.address;
        let (addresses, mut seen) = create_ring_buffer::<[u64; 3]>(1);
        count(1) >> {
            (in_rust, (in_cpp, in_python))
                >> (|(rust, (cpp, python))| [rust, address(cpp), address(python)])
                >> addresses;
        };
        Ok(seen.try_pop().unwrap())
    }

    let [rust, cpp, python] = run(system()).unwrap();
    assert_eq!([cpp, python], [rust, rust]);
}
