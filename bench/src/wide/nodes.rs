//! Many topics and many nodes.

use std::io::Read;
use std::process::{Command, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use roplat::node::NodeStatus;

use super::JOB;
use super::channels::allow_descriptors;
use crate::trial::worker;

const TOPICS: usize = 20;

pub fn work(job: &str, count: usize) {
    allow_descriptors();
    roplat::init("bench").expect("a context");
    let node = roplat::create_node(&format!("{job}{count}")).expect("a node");
    let advertise = |index| {
        let start = Instant::now();
        let publisher = node.advertise::<u64>(format!("/{}/{index}", node.name()));
        (publisher.expect("a publisher"), start.elapsed())
    };
    match job {
        "advertise" => {
            let _all = node
                .subscribe("/*/*", |_: &u64| {})
                .expect("a subscription");
            let publishers: Vec<_> = (0..count).map(advertise).collect();
            for (_, time) in &publishers {
                println!("{}", time.as_nanos());
            }
        }
        "member" => {
            let _publishers: Vec<_> = (0..TOPICS).map(advertise).collect();
            let _ = std::io::stdin().read(&mut [0]);
        }
        _ => {
            let (registry, start) = (node.registry().expect("a registry"), Instant::now());
            let start_member = |index: usize| {
                let command = worker(&[JOB, "member", &index.to_string()]);
                let mut member = Command::new(&command[0]);
                member.args(&command[1..]).stdin(Stdio::piped()).spawn()
            };
            let members: Vec<_> = (0..count).map(start_member).collect();
            let is_whole = |status: &&NodeStatus| {
                let topics = status.info.iter().flat_map(|info| &info.topics);
                topics.filter(|topic| topic.r#type == "u64").count() == TOPICS
            };
            while registry.nodes().iter().filter(is_whole).count() < count {
                thread::sleep(Duration::from_millis(5));
            }
            println!("{}", start.elapsed().as_nanos());
            for member in members {
                assert!(
                    member
                        .and_then(|mut member| member.wait())
                        .unwrap()
                        .success()
                );
            }
        }
    }
}
