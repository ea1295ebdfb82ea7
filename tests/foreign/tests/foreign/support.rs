//! What the tests share.

use std::process::{Command, Output};

use roplat::comm::Consumer;
use roplat::ipc::Rendezvous;
use roplat::{Node, System};

/// Runs a system, whose statistics go to a directory of its own.
pub fn run<F: Future>(system: System<F>) -> F::Output {
    let scratch = tempfile::tempdir().expect("a directory");
    let rendezvous = Rendezvous::in_dir(scratch.path().join("run"));
    roplat::block_on(system.rendezvous(rendezvous))
}

/// Runs a node for one tick, outside any domain.
pub fn once<N: Node>(node: N, input: N::Input) -> roplat::Result<N::Output> {
    #[roplat::system]
    async fn system<N: Node>(node: N, input: N::Input) -> roplat::Result<N::Output> {
        let (mut input, mut output) = (Some(input), None);
        (|| input.take().unwrap()) >> node >> |value| output = Some(value);
        Ok(output.unwrap())
    }

    run(system(node, input))
}

/// The text of the error with which a node ends.
pub fn failure<N: Node>(node: N, input: N::Input) -> String {
    once(node, input).err().expect("a failure").to_string()
}

pub fn drain<T>(consumer: &mut Consumer<T>) -> Vec<T> {
    std::iter::from_fn(|| consumer.try_pop()).collect()
}

#[track_caller]
pub fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "{part:?} is not in:\n{text}");
}

/// Runs `body` in a new process, which is the calling test again, and gives all that it printed.
pub fn in_child(
    prepare: impl FnOnce(&mut Command) -> &mut Command,
    body: impl FnOnce(),
) -> (bool, String) {
    const MARK: &str = "ROPLAT_TEST_BODY";
    if std::env::var_os(MARK).is_some() {
        body();
        std::process::exit(0);
    }
    let mut command = Command::new(std::env::current_exe().unwrap());
    let test = std::thread::current();
    command
        .env(MARK, "1")
        .args(["--nocapture", "--exact", test.name().unwrap()]);
    let Output {
        status,
        stdout,
        stderr,
    } = prepare(&mut command).output().unwrap();
    (
        status.success(),
        String::from_utf8([stdout, stderr].concat()).unwrap(),
    )
}
