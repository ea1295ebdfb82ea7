//! The calls that the specification shows, in the shape shown.

use roplat::comm::{create_ring_buffer, create_triple_buffer};
use roplat::ipc::{Role, Uri, create_ipc_ring_buffer, create_ipc_triple_buffer};

use crate::support::*;

#[roplat::roplat_msg]
#[repr(C)]
#[derive(Clone, Debug, PartialEq)]
pub struct SensorData {
    pub x: f64,
    pub y: f64,
    pub z: f64,
}

#[derive(Debug, PartialEq)]
enum Command {
    MoveForward(f64),
    Say(String),
}

type Pose = SensorData;
const POSE: Pose = Pose {
    x: 1.0,
    y: 2.0,
    z: 3.0,
};

#[test]
fn triple_buffer() {
    let (mut publisher, mut subscribers) = create_triple_buffer::<SensorData>(3);
    publisher.publish(SensorData {
        x: 1.0,
        y: 2.0,
        z: 3.0,
    });
    assert_eq!(subscribers.len(), 3);
    assert_eq!(subscribers[0].get_latest(), Some(&POSE));
}

#[test]
#[allow(unused_must_use)]
fn ring_buffer() {
    let (mut producer, mut consumer) = create_ring_buffer::<Command>(64);
    producer.try_push(Command::MoveForward(1.0));
    producer.try_push(Command::Say("done".into()));
    let mut executed = Vec::new();
    while let Some(cmd) = consumer.try_pop() {
        executed.push(cmd);
    }
    assert_eq!(
        executed,
        [Command::MoveForward(1.0), Command::Say("done".into())]
    );
}

#[test]
#[allow(unused_must_use)]
fn ipc_ring_buffer() -> roplat::Result<()> {
    let (lab, pose) = (Lab::new(), POSE);
    let (uri, rdv) = (Uri::of::<Pose>("lab/pose")?, lab.meet());
    let (none, reader) = create_ipc_ring_buffer::<Pose>(&uri, Role::Subscriber, rdv.clone())?;
    let (writer, _) = create_ipc_ring_buffer::<Pose>(&uri, Role::Publisher, rdv)?;
    writer.unwrap().try_push(&pose);
    assert!(none.is_none());
    assert_eq!(reader.unwrap().try_pop(), Some(pose));
    Ok(())
}

#[test]
fn ipc_triple_buffer() -> roplat::Result<()> {
    let lab = Lab::new();
    let uri: Uri = Uri::of::<Pose>("lab/pose")?.to_string().parse()?;
    let (mut writer, _) = create_ipc_triple_buffer::<Pose>(&uri, Role::Publisher, lab.meet())?;
    writer.as_mut().unwrap().publish(POSE);
    let (_, reader) = create_ipc_triple_buffer::<Pose>(&uri, Role::Subscriber, lab.meet())?;
    assert_eq!(reader.unwrap().get_latest(), Some(&POSE));
    Ok(())
}
