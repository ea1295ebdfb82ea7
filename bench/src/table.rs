//! The table of results, in Markdown.

use crate::trial::{Case, Outcome, Samples, Target, percentile, permille};

pub fn print_heading() {
    row([
        "case",
        "ours p50 / p99",
        "peer p50 / p99",
        "floor",
        "ratio",
        "target",
    ]
    .map(String::from));
    row([
        WIDTHS[0], WIDTHS[1], WIDTHS[2], WIDTHS[3], WIDTHS[4], WIDTHS[5],
    ]
    .map(|width| "-".repeat(width)));
}

const WIDTHS: [usize; 6] = [42, 32, 46, 8, 14, 20];

fn row(cells: [String; 6]) {
    let cells = cells
        .iter()
        .zip(WIDTHS)
        .map(|(cell, width)| format!(" {cell:width$} |"));
    println!("|{}", cells.collect::<String>());
}

pub fn print(case: &Case, outcome: &Outcome) {
    let median = |samples: &Samples| percentile(&samples.nanos, 50);
    let ours = median(&outcome.ours);
    let (peer, floor) = (
        outcome.peer.as_ref().map(median),
        outcome.floor.as_ref().map(median),
    );
    let verdict = |met: bool| if met { "met" } else { "MISSED" };
    let within = |base: Option<f64>, what: &str, most: f64| {
        let ratio = ours / base.expect("something to compare with");
        (
            format!("{ratio:.2} × {what}"),
            format!("at most {most}: {}", verdict(ratio <= most)),
        )
    };
    let faster = peer.map_or(f64::NAN, |peer| peer / ours);
    let (ratio, target) = match case.target {
        Target::WithinFloor(most) => within(floor, "floor", most),
        Target::WithinPeer(most) => within(peer, "peer", most),
        Target::Faster(least) => (
            format!("{faster:.2} × faster"),
            format!("{least}: {}", verdict(faster >= least)),
        ),
        Target::Under(most) => (
            String::new(),
            format!("under {}: {}", time(most), verdict(ours < most)),
        ),
        Target::AddsNanos(most) => {
            let added = ours - peer.expect("something to compare with");
            (
                format!("adds {}", time(added)),
                format!("at most {most} ns: {}", verdict(added <= most)),
            )
        }
        Target::None => (
            peer.map_or(String::new(), |_| format!("{faster:.2} × faster")),
            String::new(),
        ),
    };
    let peer = outcome.peer.as_ref().map_or(String::new(), |peer| {
        format!("{} {}", peer.name, spread(peer))
    });
    row([
        case.name.clone(),
        spread(&outcome.ours),
        peer,
        floor.map_or(String::new(), time),
        ratio,
        target,
    ]);
}

fn spread(samples: &Samples) -> String {
    let times = format!(
        "{} / {}",
        time(percentile(&samples.nanos, 50)),
        time(percentile(&samples.nanos, 99))
    );
    match samples.load.is_empty() {
        true => times,
        false => format!(
            "{times}, p99.9 {}, {:.1}% CPU",
            time(permille(&samples.nanos, 999)),
            percentile(&samples.load, 50)
        ),
    }
}

fn time(nanos: f64) -> String {
    match nanos {
        ..100.0 => format!("{nanos:.1} ns"),
        ..10_000.0 => format!("{nanos:.0} ns"),
        ..10_000_000.0 => format!("{:.1} µs", nanos / 1000.0),
        _ => format!("{:.1} ms", nanos / 1e6),
    }
}
