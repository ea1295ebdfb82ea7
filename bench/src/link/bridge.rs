//! Rings between two runtime directories, each with its half of the bridge in the process.

use roplat::RuntimeOptions;
use roplat::bridge::Bridge;
use roplat::ipc::Rendezvous;
use roplat::link::{Context, Options, Profile};

use super::scenario::{Side, Stopwatch, Words, directory, learn, number, tell};

pub fn play(scenario: &str, side: Side) {
    let mut link = Options {
        profile: Profile::Peer,
        ..Options::default()
    };
    let (host, outward, inward) = match side {
        Side::Ping => {
            link.connect = learn("endpoint");
            (directory().join("near"), "there", "back")
        }
        Side::Pong => {
            link.listen = "tcp/127.0.0.1:0".into();
            (directory().join("far"), "back", "there")
        }
    };
    link.runtime_dir = Some(host.clone());
    let context = Context::new(RuntimeOptions {
        link,
        .."bench".into()
    })
    .unwrap();
    if side == Side::Pong {
        tell("endpoint", &context.listening()[0]);
    }
    let _halves = [
        Bridge::send(&context, outward).unwrap(),
        Bridge::receive(&context, inward).unwrap(),
    ];
    let host = Rendezvous::in_dir(host);
    let mut producer = host.producer::<Words>(outward).unwrap();
    let mut consumer = host.consumer::<Words>(inward).unwrap();
    let mut push = |number| producer.push([number; 4], None).is_ok();
    let mut pop = || consumer.pop(None).map(|words| number(&words));

    // The far side goes on until it is told that its peer has gone.
    let is_stream = scenario == "stream";
    match side {
        Side::Pong if is_stream => _ = (1..).all(push),
        Side::Pong => while pop().is_ok_and(&mut push) {},
        Side::Ping => {
            let mut stopwatch = Stopwatch::new(if is_stream { 8192 } else { 64 });
            for number in 1.. {
                assert!(is_stream || push(number));
                assert_eq!(pop().unwrap(), number);
                if stopwatch.is_last() {
                    break;
                }
            }
        }
    }
}
