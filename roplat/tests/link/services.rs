//! What services do, on either route.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, mpsc};
use std::thread;

use roplat::link::DiagnosticKind;
use roplat::{Error, block_on};

use crate::support::*;

on_both_routes! {
    a_call_waits_for_its_server_and_gets_the_reply,
    the_ways_to_fail_are_distinct,
    wrong_types_and_bad_bytes_are_refused,
    a_call_runs_once_though_two_serve,
    many_async_calls_each_get_their_own_reply,
    a_late_reply_is_not_taken_for_the_next,
}

fn a_call_waits_for_its_server_and_gets_the_reply(Pair { a, b, .. }: &Pair) {
    let client = b.create_client::<String, Vec<u8>>("/repeat").unwrap();
    assert!(!client.has_server());
    thread::scope(|scope| {
        let early = scope.spawn(|| client.call(String::from("3"), LONG));
        let _service = a
            .create_service("/repeat", |count: &String| {
                vec![7u8; count.parse().unwrap()]
            })
            .unwrap();
        assert_eq!(early.join().unwrap().unwrap(), [7; 3]);
        for size in [0, 2 << 20, 1] {
            assert!(client.call(size.to_string(), LONG).unwrap() == vec![7; size]);
        }
    });
    until(|| !client.has_server());
}

fn the_ways_to_fail_are_distinct(Pair { a, b, .. }: &Pair) {
    let client = b.create_client::<u32, u32>("/picky").unwrap();
    assert!(matches!(client.call(0, SHORT), Err(Error::NoServer { .. })));
    assert!(matches!(
        block_on(client.call_async(0, SHORT)),
        Err(Error::NoServer { .. })
    ));
    assert!(matches!(
        client.wait_for_server(SHORT),
        Err(Error::NoServer { .. })
    ));

    let (release, released) = mpsc::channel::<()>();
    let handler = move |request: &u32| match request {
        1 => Err("Timeout"),
        2 => panic!("too much"),
        3 => released.recv().map(|()| 3).or(Ok(3)),
        &other => Ok(other),
    };
    let _service = a.create_fallible_service("/picky", handler).unwrap();
    let failure = |request| match client.call(request, LONG) {
        Err(Error::HandlerFailed { cause, .. }) => cause.to_string(),
        other => panic!("{other:?}"),
    };
    assert_eq!(failure(1), "Timeout");
    assert_eq!(failure(2), "the handler panicked: too much");
    diagnostic(a, DiagnosticKind::CallbackFailure, "/picky");
    assert_eq!(client.call(0, LONG).unwrap(), 0);

    assert!(matches!(client.call(3, SHORT), Err(Error::Timeout)));
    assert!(matches!(
        block_on(client.call_async(3, SHORT)),
        Err(Error::Timeout)
    ));
    assert_eq!(
        diagnostic(b, DiagnosticKind::ServiceTimeout, "/picky").count,
        4
    );

    let mut waiting = Box::pin(client.call_async(3, LONG));
    assert!(
        waiting
            .as_mut()
            .poll(&mut std::task::Context::from_waker(std::task::Waker::noop()))
            .is_pending()
    );
    a.context().close();
    assert!(matches!(block_on(waiting), Err(Error::ServerGone { .. })));
    drop(release);
}

fn wrong_types_and_bad_bytes_are_refused(Pair { a, b, .. }: &Pair) {
    let _service = a
        .create_service("/typed", |command: &Command| command.speed)
        .unwrap();
    let error = b
        .create_client::<String, f32>("/typed")
        .unwrap()
        .call(String::new(), LONG)
        .unwrap_err();
    assert!(matches!(error, Error::SchemaMismatch { .. }));
    assert_mentions(
        error,
        &["/typed", "request", "expected Command, got string"],
    );
    diagnostic(a, DiagnosticKind::TypeMismatch, "/typed");

    let loose = b.create_client::<Vec<u8>, Vec<u8>>("/typed").unwrap();
    assert_eq!(loose.call(vec![0; 8], LONG).unwrap(), [0; 4]);
    assert_mentions(
        loose.call(vec![9; 8], LONG).unwrap_err(),
        &["8 bytes are no Command"],
    );
    diagnostic(a, DiagnosticKind::ParseFailure, "/typed");

    let _loose = a
        .create_service("/loose", |_: &Vec<u8>| vec![255u8])
        .unwrap();
    let error = b
        .create_client::<u8, String>("/loose")
        .unwrap()
        .call(0, LONG)
        .unwrap_err();
    assert_mentions(error, &["the reply's 1 bytes are no string"]);
}

fn a_call_runs_once_though_two_serve(pair @ Pair { a, b, .. }: &Pair) {
    let runs = Arc::new(AtomicU32::new(0));
    let serve = |node: &roplat::node::Node| {
        let runs = Arc::clone(&runs);
        node.create_service("/count", move |_: &u8| runs.fetch_add(1, Relaxed))
            .unwrap()
    };
    let second = pair.beside_a("c");
    let _servers = [serve(a), serve(&second)];
    [a, &second]
        .iter()
        .for_each(|server| await_declarations(server, b));
    let client = b.create_client::<u8, u32>("/count").unwrap();
    (0..50).for_each(|number| assert_eq!(client.call(0, LONG).unwrap(), number));
    assert_eq!(runs.load(Relaxed), 50);
}

fn many_async_calls_each_get_their_own_reply(Pair { a, b, .. }: &Pair) {
    let _service = a
        .create_service("/square", |number: &u64| number * number)
        .unwrap();
    let client = b.create_client::<u64, u64>("/square").unwrap();
    tokio::runtime::Builder::new_current_thread()
        .build()
        .unwrap()
        .block_on(async {
            let calls: Vec<_> = (0..80)
                .map(|number| tokio::spawn(client.call_async(number, LONG)))
                .collect();
            for (number, call) in (0..).zip(calls) {
                assert_eq!(call.await.unwrap().unwrap(), number * number);
            }
        });
}

fn a_late_reply_is_not_taken_for_the_next(Pair { a, b, .. }: &Pair) {
    let (release, released) = mpsc::channel::<()>();
    let echo = move |request: &u32| {
        let _ = released.recv();
        *request
    };
    let _service = a.create_service("/slow", echo).unwrap();
    let client = b.create_client::<u32, u32>("/slow").unwrap();
    client.wait_for_server(LONG).unwrap();
    assert!(matches!(client.call(1, SHORT), Err(Error::Timeout)));
    drop(release);
    assert_eq!(client.call(2, LONG).unwrap(), 2);
}
