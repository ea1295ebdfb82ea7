//! Liveliness, the registry, the lifecycle, logs and timers.

use std::time::{Duration, Instant};
use std::{fs, thread};

use roplat::link::{DiagnosticKind, LivelinessEvent, Topic};
use roplat::msgs::common::v1::{Durability, Header, HealthState};
use roplat::msgs::lifecycle::v1::{
    LifecycleCommand, LifecycleCommandResponse, LifecycleEvent, LifecycleState, LifecycleTransition,
};
use roplat::msgs::log::v1::{LogLevel, LogRecord};
use roplat::msgs::node::v1::{EndpointDirection, NodeInfo, NodeKind};
use roplat::node::{NodeEvent, NodeState};
use rustix::process::Signal;

use crate::actors::{Actor, command};
use crate::support::*;

on_both_routes! {
    a_watcher_sees_the_tokens_that_are_there_and_those_that_come_and_go,
    a_node_that_does_nothing_is_visible_and_its_endpoints_follow,
    lifecycle_commands_move_a_managed_node,
    logs_tell_their_place,
}

fn a_watcher_sees_the_tokens_that_are_there_and_those_that_come_and_go(Pair { a, b, .. }: &Pair) {
    let first = a.announce_liveliness().unwrap();
    let (callback, events) = recorder::<LivelinessEvent>();
    let _watcher = b.watch_liveliness("/nodes/**", callback).unwrap();
    let expect = |name: &str, alive| {
        let event = next(&events);
        assert_eq!((&*event.name, event.alive), (name, alive));
    };
    expect("/nodes/a", true);
    let (second, _elsewhere) = (
        a.announce_liveliness().unwrap(),
        a.announce_token("/arms/left").unwrap(),
    );
    let own = b.announce_liveliness().unwrap();
    expect("/nodes/b", true);
    drop(first);
    assert_quiet(&events);
    drop(second);
    expect("/nodes/a", false);
    drop(own);
    expect("/nodes/b", false);
}

fn a_node_that_does_nothing_is_visible_and_its_endpoints_follow(pair @ Pair { b, .. }: &Pair) {
    let idle = pair.beside_a("idle");
    let registry = b.registry().unwrap();
    let status = || {
        registry
            .nodes()
            .into_iter()
            .find(|node| node.name == "idle")
    };
    let info = |holds: &dyn Fn(&NodeInfo) -> bool| eventually(|| status()?.info.filter(holds));
    until(|| {
        status().is_some_and(|node| {
            node.health() == HealthState::Ok && node.instance_id == idle.instance_id()
        })
    });
    assert_eq!(info(&|_| true).process_id, std::process::id());

    let publisher = idle
        .advertise::<String>(Topic::new("/news").latched())
        .unwrap();
    idle.describe(NodeKind::Tool, "1.2");
    let has_news = |info: &NodeInfo| info.topics.iter().any(|topic| topic.name == "/news");
    let described = info(&|info| has_news(info) && info.version == "1.2");
    let news = described
        .topics
        .iter()
        .find(|topic| topic.name == "/news")
        .unwrap();
    assert_eq!(
        (&*news.r#type, news.direction()),
        ("string", EndpointDirection::Publisher)
    );
    assert_eq!(
        (news.qos.unwrap().durability(), described.kind()),
        (Durability::TransientLocal, NodeKind::Tool)
    );
    assert!(
        described
            .services
            .iter()
            .any(|service| service.name == "/parameter/idle/set")
    );
    drop(publisher);
    info(&|info| !has_news(info));
    drop(idle);
    until(|| status().is_none());
}

fn lifecycle_commands_move_a_managed_node(Pair { a, b, .. }: &Pair) {
    use {LifecycleState as State, LifecycleTransition::*};
    let (_events, events) = collect::<LifecycleEvent>(b, "/lifecycle/c/events");
    await_declarations(b, a);
    let node = a.context().create_node("c").unwrap();
    let client = b
        .create_client::<LifecycleCommand, LifecycleCommandResponse>("/lifecycle/c/command")
        .unwrap();
    let order = |transition: LifecycleTransition, instance: &str| {
        let header = Some(Header {
            trace_id: "t".into(),
            ..Header::default()
        });
        let command = LifecycleCommand {
            header,
            transition: transition.into(),
            target_instance: instance.into(),
            ..Default::default()
        };
        let response = client.call(command, LONG).unwrap();
        assert_eq!(response.header.as_ref().unwrap().trace_id, "t");
        (response.state(), response.status.unwrap().code)
    };
    assert_eq!(order(Deactivate, ""), (State::Active, 1));

    let lifecycle = node
        .manage_lifecycle(|transition| {
            if transition == Cleanup {
                Err("jammed".into())
            } else {
                Ok(())
            }
        })
        .unwrap();
    assert_eq!(next(&events).current_state(), State::Unconfigured);
    assert_eq!(order(Activate, ""), (State::Unconfigured, 1));
    assert_eq!(order(Configure, "another"), (State::Unconfigured, 1));
    let steps = [
        (Configure, State::Inactive, 0),
        (Activate, State::Active, 0),
        (Deactivate, State::Inactive, 0),
        (Cleanup, State::Error, 1),
        (ResetError, State::Unconfigured, 0),
    ];
    for (transition, state, code) in steps {
        let before = node.lifecycle_state();
        assert_eq!(order(transition, &node.instance_id()), (state, code));
        let event = next(&events);
        assert_eq!(
            (
                event.previous_state(),
                event.transition(),
                event.current_state()
            ),
            (before, transition, state)
        );
    }
    assert_mentions(
        diagnostic(&node, DiagnosticKind::CallbackFailure, "lifecycle"),
        &["Cleanup: jammed"],
    );
    assert_eq!(lifecycle.transition(Shutdown).unwrap(), State::Finalized);
    assert_mentions(
        lifecycle.transition(Shutdown).unwrap_err(),
        &["its state is Finalized"],
    );
}

fn logs_tell_their_place(Pair { a, b, .. }: &Pair) {
    let (_logs, records) = collect::<LogRecord>(b, "/logs/*");
    await_declarations(b, a);
    let (node, line) = (a.context().create_node("c").unwrap(), line!());
    node.log(LogLevel::Warning, format_args!("{} V", 11));
    let record = next(&records);
    assert_eq!(
        (&*record.node_name, &*record.message, record.level()),
        ("c", "11 V", LogLevel::Warning)
    );
    assert_eq!((&*record.file, record.line), (file!(), line + 1));
}

#[test]
fn the_registry_tells_a_hung_node_from_a_dead_one() {
    let host = Host::new();
    let registry = host.node("watcher").registry().unwrap();
    let (callback, events) = recorder::<NodeEvent>();
    let _watch = registry.watch(callback).unwrap();
    let change = || {
        std::iter::repeat_with(|| next(&events))
            .find(|event| event.name == "patient")
            .unwrap()
            .state
    };
    let patient = Actor::new(&host, "node patient 0").ready();
    assert_eq!(change(), NodeState::Alive);
    patient.signal(Signal::STOP);
    assert_eq!(change(), NodeState::Hung);
    assert_eq!(
        registry
            .nodes()
            .iter()
            .map(|node| (&*node.name, node.health()))
            .collect::<Vec<_>>(),
        [("patient", HealthState::Stale)]
    );
    patient.signal(Signal::CONT);
    assert_eq!(change(), NodeState::Alive);
    patient.signal(Signal::KILL);
    assert_eq!(change(), NodeState::Offline);
}

#[test]
fn a_timer_skips_after_an_overrun_and_ends_with_its_handle() {
    const PERIOD: Duration = Duration::from_millis(10);
    let Pair { a, .. } = &Pair::local();
    let ((mut record, ticks), start, mut is_first) = (recorder(), Instant::now(), true);
    let tick = move || {
        record(&start.elapsed());
        if std::mem::take(&mut is_first) {
            thread::sleep(PERIOD * 20);
        }
    };
    let timer = a.create_timer(PERIOD, tick).unwrap();
    (0..5).for_each(|count| {
        assert!(next(&ticks) >= PERIOD * if count == 0 { 1 } else { 21 + count })
    });
    drop(timer);
    assert!(ticks.iter().count() < 10_000);
    assert!(a.create_timer(Duration::ZERO, || {}).is_err());
}

#[test]
fn the_global_context_takes_parameters_from_the_environment_and_spins_until_shutdown() {
    let host = Host::new();
    let file = host.path().join("robot.toml");
    fs::write(&file, "[spinner]\ngain = 4").unwrap();
    let spinner = Actor::start(command(&host, &[], "spin").env("ROPLAT_PARAMETERS", &file));
    assert_eq!(spinner.hear(), "4");
    host.node("boss")
        .advertise::<u64>("/end")
        .unwrap()
        .publish(0)
        .unwrap();
    spinner.finish();
}
