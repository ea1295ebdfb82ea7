//! Bare zenoh between two peers, with its shared memory on.

use std::time::Duration;
use std::{mem, thread};

use zenoh::bytes::ZBytes;
use zenoh::qos::CongestionControl;
use zenoh::query::ConsolidationMode;
use zenoh::shm::{BlockOn, GarbageCollect, ShmProviderBuilder};
use zenoh::{Config, Session, Wait};

use super::scenario::{Contestant, FRAME, Load, Route, Side, directory, learn, number, tell};
use crate::channels::scenario::{mark, marked};

pub struct Zenoh {
    session: Session,
    /// Sends each message at once, which is best for a round trip and worst for a stream.
    is_express: bool,
}

impl Zenoh {
    pub fn open(route: Route, side: Side, is_express: bool) -> Self {
        let (listen, connect) = match (side, route) {
            (Side::Ping, _) => (Vec::new(), vec![learn("endpoint")]),
            (Side::Pong, Route::Tcp) => (vec!["tcp/127.0.0.1:0".into()], Vec::new()),
            (Side::Pong, Route::Local) => (
                vec![format!("unixsock-stream/{}/socket", directory().display())],
                Vec::new(),
            ),
        };
        let config = format!(
            "{{ listen: {{ endpoints: {listen:?} }}, connect: {{ endpoints: {connect:?} }},
                scouting: {{ multicast: {{ enabled: false }}, gossip: {{ autoconnect: [] }} }} }}"
        );
        let session = zenoh::open(Config::from_json5(&config).unwrap())
            .wait()
            .unwrap();
        if side == Side::Pong {
            tell("endpoint", session.info().locators().wait()[0].as_str());
        }
        Self {
            session,
            is_express,
        }
    }
}

fn pack(number: u64) -> ZBytes {
    [number.to_ne_bytes(); 4].as_flattened().into()
}

fn unpack(payload: &ZBytes) -> u64 {
    let bytes = payload.to_bytes();
    number(&std::array::from_fn(|word| {
        u64::from_ne_bytes(bytes.as_chunks().0[word])
    }))
}

fn wait_until(is_matched: impl Fn() -> bool) {
    while !is_matched() {
        thread::sleep(Duration::from_millis(1));
    }
}

impl Contestant for Zenoh {
    fn publisher(&self, topic: &str, load: Load) -> impl FnMut(u64) + Send + 'static {
        let publisher = self
            .session
            .declare_publisher(topic.to_owned())
            .congestion_control(CongestionControl::Block);
        let publisher = publisher.express(self.is_express).wait().unwrap();
        wait_until(|| publisher.matching_status().wait().unwrap().matching());
        let mut own = load.buffer();
        let pool = (load == Load::Frame).then(|| {
            ShmProviderBuilder::default_backend(6 * FRAME)
                .wait()
                .unwrap()
        });
        move |number| match (&pool, &mut own) {
            (None, None) => publisher.put(pack(number)).wait().unwrap(),
            (None, Some(own)) => {
                mark(own, number, |byte| byte);
                publisher.put(&*own).wait().unwrap();
            }
            (Some(pool), _) => {
                let mut frame = pool
                    .alloc(FRAME)
                    .with_policy::<BlockOn<GarbageCollect>>()
                    .wait()
                    .unwrap();
                mark(&mut frame, number, |byte| byte);
                publisher.put(frame).wait().unwrap();
            }
        }
    }

    fn subscribe(
        &self,
        topic: &str,
        load: Load,
        mut callback: impl FnMut(u64) + Send + Sync + 'static,
    ) {
        let subscriber = self
            .session
            .declare_subscriber(topic.to_owned())
            .callback_mut(move |sample| match load {
                Load::Bytes(_) => callback(marked(&sample.payload().to_bytes())),
                Load::Frame => callback(marked(
                    sample.payload().as_shm().expect("a frame in shared memory"),
                )),
                Load::Words => callback(unpack(sample.payload())),
            });
        mem::forget(subscriber.wait().unwrap());
    }

    fn serve(&self, service: &str) {
        let server = self
            .session
            .declare_queryable(service.to_owned())
            .callback(|query| {
                let reply = pack(unpack(query.payload().unwrap()));
                query
                    .reply(query.key_expr(), reply)
                    .express(true)
                    .wait()
                    .unwrap();
            });
        mem::forget(server.wait().unwrap());
    }

    fn client(&self, service: &str) -> impl FnMut(u64) -> u64 {
        let client = self
            .session
            .declare_querier(service.to_owned())
            .consolidation(ConsolidationMode::None);
        let client = client.express(true).wait().unwrap();
        wait_until(|| client.matching_status().wait().unwrap().matching());
        move |request| {
            let reply = client
                .get()
                .payload(pack(request))
                .wait()
                .unwrap()
                .recv()
                .unwrap();
            unpack(reply.result().unwrap().payload())
        }
    }
}
