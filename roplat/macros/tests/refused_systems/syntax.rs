#[roplat::system]
fn not_async() {}

#[roplat::system]
async fn statement_in_a_domain() {
    timer_1khz >> {
        let gain = 2.0;
    };
}

#[roplat::system]
async fn nested_domain() {
    timer_1khz >> {
        timer_10hz >> { logger };
    };
}

#[roplat::system]
async fn timer_unit() {
    timer_10ms >> { sensor };
}

#[roplat::system]
async fn timer_too_fast() {
    timer_99999999999999999999khz >> { sensor };
}

#[roplat::system]
async fn queue_without_capacity() {
    timer_1khz >> { queue(sensor) >> logger };
}

#[roplat::system]
async fn empty_queue() {
    timer_1khz >> { queue(sensor, 0) >> logger };
}

#[roplat::system]
async fn wrong_option() {
    timer_1khz >> { latest(sensor).drop_oldest() >> logger };
}

#[roplat::system]
async fn edge_in_the_middle() {
    timer_1khz >> { sensor >> latest(planner) >> motor };
}

#[roplat::system]
async fn two_arguments() {
    timer_1khz >> { (left, right) >> |a, b| a + b };
}

fn main() {}
