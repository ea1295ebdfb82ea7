//! `pub`.

use std::io::Write;

use roplat::comm::Frame;

use crate::lab::{Lab, Order, order};

#[test]
fn what_echo_prints_pub_sends() {
    let lab = Lab::new();
    let echo = lab.watch("echo -n 1 --json", "from");
    lab.meet()
        .publisher::<Order>("from")
        .unwrap()
        .publish(order());
    let line = echo.finish().1;

    let mut orders = lab.meet().consumer::<Order>("to").unwrap();
    let mut run = lab.start("pub to -");
    write!(run.child.stdin.as_mut().unwrap(), "{line}\r\n{line}{{}}").unwrap();
    let (status, _, notes) = run.finish();
    assert!(status == 1 && notes.contains("line 4: "), "{notes}");
    assert_eq!(
        [(); 3].map(|()| orders.try_pop()),
        [Some(order()), Some(order()), None]
    );
}

#[test]
fn pub_repeats_and_waits_for_a_reader() {
    let lab = Lab::new();
    let mut run = lab.start("pub gain -0.1 --type f64 --kind ring -n 3 --rate 500 -t 60");
    run.await_note("waiting for a reader");
    let mut gains = lab.meet().consumer::<f64>("gain").unwrap();
    assert_eq!(run.finish().0, 0);
    assert!(std::iter::from_fn(|| gains.try_pop()).eq([-0.1; 3]));

    let mut camera = lab.meet().subscriber::<Frame<bool, f32>>("camera").unwrap();
    assert_eq!(
        lab.run(r#"pub camera {"header":true,"data":[1,"-Infinity"]}"#)
            .0,
        0
    );
    let frame = camera.get_latest().unwrap();
    assert_eq!(
        (frame.header, &frame.data),
        (true, &[1.0, f32::NEG_INFINITY][..])
    );
}

#[test]
fn a_wrong_message_is_explained_and_not_sent() {
    let lab = Lab::new();
    let mut orders = lab.meet().consumer::<Order>("orders").unwrap();
    let good = r#"pub orders {"label":"a","steps":["Stop",{"Move":{"speed":1}}],"id":7}"#;
    for (from, to, reason) in [
        ("7}", "7", "no JSON"),
        ("7", "-1", "`id` must be an integer from 0 to"),
        ("7", "7.5", "`id` must be an integer"),
        (r#","id":7"#, "", "lacks 'id'"),
        ("label", "lable", "did you mean 'label'?"),
        (r#""a""#, r#""ééééééééé""#, "at most 16 bytes"),
        (r#""Stop","#, "", "`steps` must be a list of 2"),
        ("Stop", "Halt", "`steps[0]` must be one of Stop, Move"),
        (
            ":1}",
            ":1e39}",
            "`steps[1].Move.speed` must be a number that fits an f32",
        ),
        ("orders", "order", "give --type; did you mean 'orders'?"),
    ] {
        lab.refuses(&good.replace(from, to), reason);
    }
    assert_eq!(orders.try_pop(), None);
    assert_eq!(lab.run(good).0, 0);
    lab.refuses("pub quiet 1 --type u8 -t 0.01", "no reader came");
    let _robot = lab.meet().producer::<Order>("orders").unwrap();
    lab.refuses(good, "already has a producer");
}
