//! A system's description of itself, and large graphs.

use roplat::Batch;

use crate::support::{Add, Counter, Log, simulate};

#[test]
fn mermaid_shows_the_inserted_channels_without_running_anything() {
    #[roplat::system]
    async fn system(log: Log<u64>) {
        log.push(0);
        let (sensor, check, logger) = (Counter(0), |value: u64| Some(value), |_: Batch<u64>| ());
        timer_1khz >> { sensor >> check? >> tap("a\"]<b>") };
        timer_100hz >> {
            (Add(1), queue(sensor, 8).drop_oldest()) >> drop;
            logger;
        };
        latest(sensor) >> { log };
    }

    let log = Log::new();
    let expected = r##"flowchart LR
    subgraph d0["timer_1khz"]
        n0["sensor"]
        n1["check"]
        n2{"?"}
        n3["tap(#34;a#92;#34;#93;#60;b#62;#34;)"]
    end
    subgraph d1["timer_100hz"]
        n4["Add(1)"]
        n5["queue(sensor, 8)"]
        n6(("+"))
        n7["drop"]
        n8["logger"]
    end
    subgraph d2["latest(sensor)"]
        n9(["latest(sensor)"])
        n10["log"]
    end
    n0 --> n1
    n1 --> n2
    n2 --> n3
    n3 -.-> c4[("triple buffer")] -.-> n4
    n0 -.-> c5[("ring buffer, drops oldest")] -.-> n5
    n4 --> n6
    n5 --> n6
    n6 --> n7
    n3 -.-> c8[("ring buffer")] -.-> n8
    n0 -.-> c9[("triple buffer")] -.-> n9
    n9 -.-> c10[("ring buffer")] -.-> n10
"##;
    assert_eq!(system(log.clone()).mermaid(), expected);
    assert_eq!(log.len(), 0);
}

#[test]
fn a_hundred_nodes_in_ten_domains_find_each_other() {
    #[derive(Clone)]
    struct Stage<const N: usize>(u64);

    fn from<const N: usize>(stage: Stage<N>) -> u64 {
        stage.0
    }

    macro_rules! pipeline {
        ($($from:literal to $to:literal),*) => {
            #[roplat::system]
            async fn system(log: Log<Stage<10>>) {
                timer_1khz >> { || Stage::<0>(0) };
                $(timer_1khz >> {
                    from::<$from> >> Add(1) >> Add(1) >> Add(1) >> Add(1) >> Add(1) >> Add(1) >> Add(1) >> Add(1) >> Stage::<$to>;
                };)*
                timer_1khz >> { log };
            }
        };
    }
    pipeline!(0 to 1, 1 to 2, 2 to 3, 3 to 4, 4 to 5, 5 to 6, 6 to 7, 7 to 8, 8 to 9, 9 to 10);

    let log = Log::new();
    simulate(system(log.clone()), 1).unwrap();
    assert_eq!(log.take()[0].0, 80);
}
