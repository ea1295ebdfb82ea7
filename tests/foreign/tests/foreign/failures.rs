//! Nodes that throw or raise.

use roplat::Error;
use roplat::comm::create_ring_buffer;

use super::LANGUAGE;
use super::nodes::Faulty;
use crate::support::{assert_has, drain, run};

/// The method in which the node failed, the cause, and the hooks that it ran.
fn fail(fault: &str) -> (&'static str, String, Vec<u8>) {
    #[roplat::system]
    async fn system(healthy: Faulty, faulty: Faulty) {
        count(3) >> { healthy; faulty; };
    }

    let ((first, mut healthy), (second, mut faulty)) = (create_ring_buffer(4), create_ring_buffer(4));
    let result = run(system(Faulty::new(String::new(), first), Faulty::new(fault.into(), second)));
    let Err(Error::NodeFailed { node: "faulty", during, cause }) = result else {
        panic!("{result:?}");
    };
    assert_eq!(drain(&mut healthy), [1, 2], "the node that had started is shut down");
    (during, cause.to_string(), drain(&mut faulty))
}

#[test]
fn an_exception_names_its_node_and_keeps_its_text() {
    for (fault, method, hooks) in [
        ("constructor", "on_init", &[][..]),
        ("on_init", "on_init", &[]),
        ("process", "process", &[1, 2]),
        ("on_shutdown", "on_shutdown", &[1, 2]),
    ] {
        let (during, cause, ran) = fail(fault);
        assert_eq!((during, &ran[..]), (method, hooks));
        if LANGUAGE == "cpp" {
            assert_eq!(cause, "on purpose");
        } else {
            assert!(cause.starts_with("Traceback (most recent call last):"), "{cause}");
            assert_has(&cause, "twins.py\", line ");
            assert_has(&cause, &format!("self.enter(\"{fault}\")"));
            assert!(cause.ends_with("RuntimeError: on purpose"), "{cause}");
        }
    }
}

#[test]
fn what_is_no_ordinary_exception_is_an_error_too() {
    let expected = if LANGUAGE == "cpp" { "no std::exception" } else { "SystemExit: 3" };
    assert_has(&fail("oddly").1, expected);
}

#[test]
fn an_invalid_message_never_reaches_rust() {
    assert_has(&fail("invalid").1, "it gave an invalid Sample: at byte 12");
}
