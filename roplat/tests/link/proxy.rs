//! A loopback relay that stands for a network which can be cut, stalled or throttled.

use std::io::{Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::{Arc, Condvar, Mutex};
use std::thread;
use std::time::Duration;

pub struct Proxy {
    pub endpoint: String,
    shared: Arc<(Mutex<State>, Condvar)>,
}

#[derive(Default)]
struct State {
    /// `None` while it is cut.
    target: Option<String>,
    streams: Vec<TcpStream>,
    is_stalled: bool,
    relayed: usize,
    bytes_per_second: Option<u32>,
}

impl Proxy {
    pub fn to(target: &str) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let proxy = Self {
            endpoint: format!("tcp/{}", listener.local_addr().unwrap()),
            shared: Arc::default(),
        };
        proxy.mend(target);
        let shared = Arc::clone(&proxy.shared);
        thread::spawn(move || {
            for near in listener.incoming().flatten() {
                let mut state = shared.0.lock().unwrap();
                let Some(far) = state
                    .target
                    .as_ref()
                    .and_then(|target| TcpStream::connect(target).ok())
                else {
                    continue;
                };
                for (from, to) in [(&near, &far), (&far, &near)] {
                    to.set_nodelay(true).unwrap();
                    let (from, to, shared) = (
                        from.try_clone().unwrap(),
                        to.try_clone().unwrap(),
                        Arc::clone(&shared),
                    );
                    thread::spawn(move || relay(from, to, &shared));
                }
                state.streams.extend([near, far]);
            }
        });
        proxy
    }

    pub fn cut(&self) {
        let mut state = self.shared.0.lock().unwrap();
        state.target = None;
        state
            .streams
            .drain(..)
            .for_each(|stream| _ = stream.shutdown(Shutdown::Both));
    }

    pub fn mend(&self, target: &str) {
        self.shared.0.lock().unwrap().target = Some(target.trim_start_matches("tcp/").into());
    }

    pub fn stall(&self, is_stalled: bool) {
        self.shared.0.lock().unwrap().is_stalled = is_stalled;
        self.shared.1.notify_all();
    }

    pub fn relayed(&self) -> usize {
        self.shared.0.lock().unwrap().relayed
    }

    pub fn throttle(&self, bytes_per_second: Option<u32>) {
        self.shared.0.lock().unwrap().bytes_per_second = bytes_per_second;
    }
}

impl Drop for Proxy {
    fn drop(&mut self) {
        self.cut();
        self.stall(false);
    }
}

fn relay(mut from: TcpStream, mut to: TcpStream, (state, changed): &(Mutex<State>, Condvar)) {
    let mut buffer = [0; 16 << 10];
    while let Ok(len @ 1..) = from.read(&mut buffer) {
        let mut state = changed
            .wait_while(state.lock().unwrap(), |state| state.is_stalled)
            .unwrap();
        state.relayed += len;
        let rate = state.bytes_per_second;
        drop(state);
        if to.write_all(&buffer[..len]).is_err() {
            break;
        }
        rate.inspect(|&rate| thread::sleep(Duration::from_secs(len as u64) / rate));
    }
    let _ = to.shutdown(Shutdown::Write);
}
