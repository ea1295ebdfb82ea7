//! Who may use a runtime directory.

use std::fs::{self, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt, chown, symlink};
use std::path::Path;

use roplat::Error;
use roplat::ipc::Rendezvous;
use rustix::process::{getegid, geteuid};

use crate::stage::*;

#[track_caller]
fn assert_refused(directory: &Path, culprit: &Path, fault: &str, remedy: &str) {
    let error = Rendezvous::in_dir(directory)
        .consumer::<u8>(NAME)
        .unwrap_err();
    let (text, owner) = (error.to_string(), culprit.symlink_metadata().unwrap().uid());
    let named = format!("{} {fault} (owner: uid {owner},", culprit.display());
    assert!(matches!(error, Error::Permission(_)), "{text}");
    assert!(text.contains(&named) && text.contains(remedy), "{text}");
}

#[test]
fn another_users_directory_is_refused() {
    let stage = Stage::new();
    // Only root can give a directory away, and anyone else finds one of root's.
    let directory = match geteuid().is_root() {
        true => chown(stage.path(), Some(12345), None)
            .map(|()| stage.path())
            .unwrap(),
        false => Path::new("/"),
    };
    assert_refused(
        directory,
        directory,
        "belongs to another user",
        "set ROPLAT_RUNTIME_DIR",
    );
}

#[test]
fn a_directory_that_others_can_write_is_refused() {
    let stage = Stage::new();
    fs::set_permissions(stage.path(), Permissions::from_mode(0o777)).unwrap();
    assert_refused(
        stage.path(),
        stage.path(),
        "can be written by other users",
        "chmod 700",
    );
}

#[test]
fn symbolic_links_are_not_followed() {
    let (stage, elsewhere) = (Stage::new(), Stage::new());
    let link = stage.path().join("link");
    symlink(elsewhere.path(), &link).unwrap();
    assert_refused(&link, &link, "is a symbolic link", "remove it");
    assert_refused(&link.join(""), &link, "is a symbolic link", "remove it");

    let file = stage.path().join("test.channel");
    symlink(elsewhere.path().join("target"), &file).unwrap();
    assert_refused(stage.path(), &file, "is no file of yours", "remove it");
    assert_eq!(elsewhere.files(), 0);
}

#[test]
fn the_modes_do_not_depend_on_the_umask() {
    let group = format!("ROPLAT_RUNTIME_GROUP={}", getegid().as_raw());
    for (umask, sharing, modes) in [
        ("000", "ROPLAT_RUNTIME_GROUP=", [0o700, 0o600]),
        ("777", "ROPLAT_RUNTIME_GROUP=", [0o700, 0o600]),
        ("077", &group, [0o770, 0o660]),
    ] {
        let stage = Stage::new();
        fs::remove_dir(stage.path()).unwrap();
        let script = format!(r#"umask {umask} && exec "$@""#);
        let actor = stage.start_through(
            &["env", sharing, "sh", "-c", &script, "sh"],
            "consume",
            SMALL,
        );
        actor.says("open");
        let mode = |path: &Path| path.metadata().unwrap().mode() & 0o7777;
        assert_eq!(
            [stage.path(), &stage.path().join("test.channel")].map(mode),
            modes
        );
    }
}
