//! Where a system and its nodes run.

use std::pin::pin;
use std::task::{Context, Waker};
use std::thread::{self, ThreadId};

use roplat::ipc::Rendezvous;
use roplat::{Node, NodeResult};

use crate::support::{Counter, Log, Probe, run, wait_until};

#[test]
fn a_nodes_hooks_run_on_its_domains_thread() {
    struct Witness(Log<ThreadId>);

    impl Node for Witness {
        type Input = ();
        type Output = ();

        async fn on_init(&mut self) -> NodeResult {
            self.process(()).await;
            Ok(())
        }

        async fn process(&mut self, (): ()) {
            self.0.push(thread::current().id());
        }

        async fn on_shutdown(&mut self) -> NodeResult {
            self.on_init().await
        }
    }

    #[roplat::system]
    async fn system(a: Witness, b: Witness) {
        count(1) >> { a };
        count(1) >> { b };
    }

    for simulated in [false, true] {
        let (a, b) = (Log::new(), Log::new());
        let system = system(Witness(a.clone()), Witness(b.clone()));
        run(if simulated {
            system.simulated()
        } else {
            system
        })
        .unwrap();
        let (a, b) = (a.take(), b.take());
        assert_eq!((&a[..], &b[..]), (&[a[0]; 3][..], &[b[0]; 3][..]));
        assert!(a[0] != b[0] && a[0] != thread::current().id());
    }
}

#[test]
fn polling_never_blocks_and_dropping_shuts_down() {
    #[roplat::system]
    async fn system(log: Log<String>) {
        timer_1khz >> { Counter(0) >> Probe::new("motor", &log) };
    }

    let (log, directory) = (Log::new(), tempfile::tempdir().unwrap());
    {
        let system =
            pin!(system(log.clone()).rendezvous(Rendezvous::in_dir(directory.path().join("run"))));
        assert!(
            system
                .poll(&mut Context::from_waker(Waker::noop()))
                .is_pending()
        );
        wait_until(|| log.has("motor up"));
    }
    assert!(log.has("motor down"));
}

#[test]
fn a_system_is_a_task_like_any_other() {
    #[roplat::system]
    async fn system(log: Log<u64>) {
        let sensor = Counter(0);
        sensor >> (|value| value + 100) >> log;
        tokio::task::yield_now().await;
        count(2) >> { sensor };
        queue(sensor, 2) >> { log };
    }

    let (log, directory) = (Log::new(), tempfile::tempdir().unwrap());
    let system = system(log.clone()).rendezvous(Rendezvous::in_dir(directory.path().join("run")));
    let runtime = tokio::runtime::Builder::new_multi_thread()
        .worker_threads(1)
        .build()
        .unwrap();
    runtime.block_on(runtime.spawn(system)).unwrap().unwrap();
    assert_eq!(log.take(), [100, 1, 2]);
}

#[test]
fn nodes_use_the_callers_tokio_runtime() {
    use tokio::io::{AsyncReadExt, AsyncWriteExt};

    #[roplat::system]
    async fn system(log: Log<u8>) -> NodeResult {
        let (mut near, mut far) = tokio::net::UnixStream::pair()?;
        count(3) >> {
            (async || {
                tokio::time::sleep(crate::support::ms(1)).await;
                near.write_u8(roplat::tick().number as u8).await
            })?;
        };
        count(3) >> { (async || far.read_u8().await)? >> log };
    }

    let (log, directory) = (Log::new(), tempfile::tempdir().unwrap());
    let system = system(log.clone()).rendezvous(Rendezvous::in_dir(directory.path().join("run")));
    tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()
        .unwrap()
        .block_on(system)
        .unwrap();
    assert_eq!(log.take(), [0, 1, 2]);
}
