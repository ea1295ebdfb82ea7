//! A system of three domains, which reads a ring and writes a latest value and a topic.

use roplat::comm::{Consumer, Publisher};
use roplat::node::Node;
use roplat::{Result, ipc, link};

use crate::journal::{Fixed, make, note};

const ORDERS: &str = "system/orders";
const STATE: &str = "system/state";
const REPORT: &str = "/system/report";

#[roplat::system]
async fn system(
    life: u64,
    orders: Consumer<Fixed>,
    state: Publisher<Fixed>,
    report: link::Publisher<Vec<u8>>,
) {
    let counter = || roplat::tick().number + 1;
    let message = move |number: u64| make(life, number, 0);
    let fixed = |message: Vec<u8>| Fixed::try_from(&message[..]);
    let sent = |message: Vec<u8>| {
        note("sent", STATE, &message, 0);
        note("sent", REPORT, &message, 0);
    };

    orders >> {
        orders >> |order: Fixed| note("got", ORDERS, &order, 0);
    };
    timer_10hz >> {
        counter;
    };
    timer_4hz >> {
        queue(counter, 4096) >> message;
        message >> fixed? >> state;
        message >> report;
        message >> sent;
    };
}

pub fn run(node: &Node, life: u64) -> Result<()> {
    let (orders, state) = (ipc::consumer(ORDERS)?, ipc::publisher(STATE)?);
    roplat::block_on(system(life, orders, state, node.advertise(REPORT)?))
}
