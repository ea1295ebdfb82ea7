//! The process that the fault tests start, stop and kill: `actor ACT WORDS`.
//!
//! It uses the channel `test`, whose messages are `WORDS` equal numbers, and says what it does in
//! lines. It ends when its input closes, so none outlives its test.

use std::io::{Write, stdin};
use std::sync::mpsc::{self, Receiver};
use std::{env, fs, process, thread};

use roplat::comm::{End, wait_any};
use roplat::{Error, Result, ipc};
use rustix::process::{DumpableBehavior, set_dumpable_behavior};

const NAME: &str = "test";

fn main() {
    tracing_subscriber::fmt().init();
    let (sender, cues) = mpsc::channel();
    thread::spawn(move || {
        stdin().lines().for_each(|_| _ = sender.send(()));
        process::exit(0);
    });
    let arguments: Vec<String> = env::args().skip(1).collect();
    let outcome = match arguments[1].as_str() {
        "4" => act::<4>(&arguments[0], &cues),
        "1024" => act::<1024>(&arguments[0], &cues),
        words => panic!("no message has {words} words"),
    };
    if let Err(error) = outcome {
        println!("failed: {error}");
    }
}

fn act<const N: usize>(act: &str, cues: &Receiver<()>) -> Result<()> {
    let cue = || cues.recv().expect("the process ends with its input");
    println!("started as {}", process::id());
    match act {
        "produce" => {
            let mut producer = ipc::producer::<[u64; N]>(NAME)?;
            println!("open");
            let mut number = 1;
            loop {
                while producer.wait_ready(None).is_err() {}
                println!("got a consumer");
                departure(loop {
                    match producer.push([number; N], None) {
                        Ok(()) => number += 1,
                        Err(refused) => break refused.error,
                    }
                })?;
            }
        }
        "die-while-waking" => {
            // A writer makes sure of a sleeper's FIFO after it has taken the request to be woken.
            die_at(libc::SYS_mknodat);
            let _producer = ipc::producer::<[u64; N]>(NAME)?;
            println!("open");
        }
        "publish" => {
            let mut publisher = ipc::publisher::<[u64; N]>(NAME)?;
            println!("open");
            (1..u64::MAX).for_each(|number| publisher.publish([number; N]));
        }
        "consume" => {
            let mut consumer = ipc::consumer::<[u64; N]>(NAME)?;
            read(|| consumer.pop(None))?;
        }
        "subscribe" => {
            let mut subscriber = ipc::subscriber::<[u64; N]>(NAME)?;
            read(|| subscriber.wait_new(None).copied())?;
        }
        "hold" => {
            let mut subscriber = ipc::subscriber::<[u64; N]>(NAME)?;
            let value = subscriber.wait_new(None)?;
            loop {
                println!("holding {}", untorn(std::hint::black_box(value)));
                cue();
            }
        }
        "join" => loop {
            cue();
            let mut subscriber = ipc::subscriber::<[u64; N]>(NAME)?;
            println!("open");
            println!("got {}", untorn(subscriber.wait_new(None)?));
        },
        "wait-for-50" => {
            let ends = (0..50).map(|index| ipc::consumer::<u64>(&format!("quiet/{index}")));
            let mut ends = ends.collect::<Result<Vec<_>>>()?;
            println!("open");
            loop {
                let mut all: Vec<_> = ends.iter_mut().map(|end| end as &mut dyn End).collect();
                let index = wait_any(&mut all, None)?;
                println!("{index} has {:?}", ends[index].try_pop());
            }
        }
        "produce-on-50" => {
            let ends = (0..50).map(|index| ipc::producer::<u64>(&format!("quiet/{index}")));
            let mut ends = ends.collect::<Result<Vec<_>>>()?;
            println!("open");
            for number in 0.. {
                cue();
                ends[number as usize % 50].try_push(number)?;
            }
        }
        "outgrow" => outgrow()?,
        _ => panic!("no act is called {act}"),
    }
    Ok(())
}

/// Has the kernel kill this process when this thread makes a certain system call.
fn die_at(call: libc::c_long) {
    let step = |code: u32, k, jf| libc::sock_filter {
        code: code as u16,
        jt: 0,
        jf,
        k,
    };
    let mut steps = [
        step(libc::BPF_LD | libc::BPF_W | libc::BPF_ABS, 0, 0),
        step(libc::BPF_JMP | libc::BPF_JEQ, call as u32, 1),
        step(libc::BPF_RET, libc::SECCOMP_RET_KILL_PROCESS, 0),
        step(libc::BPF_RET, libc::SECCOMP_RET_ALLOW, 0),
    ];
    let program = libc::sock_fprog {
        len: steps.len() as u16,
        filter: steps.as_mut_ptr(),
    };
    set_dumpable_behavior(DumpableBehavior::NotDumpable).expect("no core file");
    rustix::thread::set_no_new_privs(true).expect("the right to filter");
    let mode = libc::c_ulong::from(libc::SECCOMP_MODE_FILTER);
    // SAFETY: the program and its steps outlive the call.
    let outcome = unsafe { libc::prctl(libc::PR_SET_SECCOMP, mode, &raw const program) };
    assert_eq!(outcome, 0);
}

fn untorn(words: &[u64]) -> u64 {
    assert!(words.iter().all(|word| *word == words[0]), "torn");
    words[0]
}

fn departure(error: Error) -> Result<()> {
    let Error::PeerGone { .. } = error else {
        return Err(error);
    };
    println!("peer gone");
    Ok(())
}

/// Reads for ever, and tells of each writer's first message and of its departure.
fn read<const N: usize>(mut next: impl FnMut() -> Result<[u64; N]>) -> Result<()> {
    println!("open");
    loop {
        let mut first = true;
        let error = loop {
            match next() {
                Ok(words) if first => println!("got {}", untorn(&words)),
                Ok(words) => _ = untorn(&words),
                Err(error) => break error,
            }
            first = false;
        };
        departure(error)?;
    }
}

/// Runs in a file system of 4 MiB, and reports each refusal.
fn outgrow() -> Result<()> {
    let report = |what: &str, outcome: Result<()>| match outcome {
        Ok(()) => println!("{what}: accepted"),
        Err(error) => println!("{what}: {error}"),
    };
    report(
        "too large",
        ipc::producer::<[u8; 2 << 20]>("large").map(drop),
    );

    let mut publisher = ipc::publisher::<[u8; 256 << 10]>("image")?;
    let mut subscriber = ipc::subscriber::<[u8; 256 << 10]>("image")?;
    publisher.loan()?.commit();
    let mut consumer = ipc::consumer::<[u8]>("bytes")?;
    let mut producer = ipc::producer::<[u8]>("bytes")?;

    let ballast = ipc::Rendezvous::default().directory()?.join("ballast");
    let mut file = fs::File::create(&ballast).expect("a file");
    while file.write_all(&[1; 4096]).is_ok() {}
    report("new channel", ipc::consumer::<u8>("late").map(drop));
    report(
        "new reader",
        ipc::subscriber::<[u8; 256 << 10]>("image").map(drop),
    );
    report("larger payload", producer.loan(300).map(drop));
    for round in 0..=255 {
        for _ in 0..8 {
            producer.try_push(&[round; 200])?;
            assert_eq!(consumer.try_pop(), Some(vec![round; 200]));
        }
        let mut loan = publisher.loan()?;
        loan.fill(round);
        loan.commit();
        assert_eq!(subscriber.get_latest().map(|image| image[99]), Some(round));
    }
    report("old channels", Ok(()));
    file.set_len(0).expect("room");
    report("with room again", producer.loan(300).map(drop));
    Ok(())
}
