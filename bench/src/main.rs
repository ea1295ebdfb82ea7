//! Roplat beside its fastest peers, in one table.
//!
//! `roplat-bench [WORD…]` runs the cases whose names have all the words. Each trial of a contestant
//! runs in fresh processes, which are this program again or the C++ and Python programs beside it.

mod channels;
#[cfg(feature = "link")]
mod link;
mod systems;
mod table;
mod trial;
mod wide;

use std::env;

fn main() {
    let arguments: Vec<String> = env::args().skip(1).collect();
    if let [worker, job @ ..] = &arguments[..]
        && worker == trial::WORKER
    {
        return match job[0].as_str() {
            wide::JOB => wide::work(&job[1..]),
            systems::JOB => systems::work(&job[1..]),
            #[cfg(feature = "link")]
            link::JOB => link::work(&job[1..]),
            _ => channels::work(job),
        };
    }
    table::print_heading();
    for case in usual_cases().chain(wide::cases()) {
        if arguments.iter().all(|word| case.name.contains(word)) {
            table::print(&case, &case.run());
        }
    }
}

fn usual_cases() -> impl Iterator<Item = trial::Case> {
    let cases = [
        channels::cases(),
        systems::cases(),
        #[cfg(feature = "link")]
        link::cases(),
        #[cfg(feature = "link")]
        link::cpp::cases().into(),
    ];
    cases.into_iter().flatten()
}
