//! TLS between hosts.

use std::path::Path;
use std::process::Command;
use std::time::Duration;

use roplat::Error;
use roplat::link::{Context, Profile, Tls};

use crate::support::*;

fn openssl(directory: &Path, arguments: &str) {
    let common = "req -x509 -nodes -days 2 -newkey ec -pkeyopt ec_paramgen_curve:P-256";
    let output = Command::new("openssl")
        .current_dir(directory)
        .args(common.split(' ').chain(arguments.split(' ')))
        .output()
        .unwrap();
    assert!(
        output.status.success(),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );
}

/// Makes the authorities `home` and `foreign`, and a certificate of each for 127.0.0.1.
fn make_certificates(directory: &Path) {
    for ca in ["home", "foreign"] {
        openssl(
            directory,
            &format!("-subj /CN={ca} -keyout {ca}-ca.key -out {ca}-ca.pem"),
        );
        let extensions =
            "-addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=critical,CA:FALSE";
        openssl(
            directory,
            &format!(
                "-subj /CN=robot -CA {ca}-ca.pem -CAkey {ca}-ca.key -keyout {ca}.key -out {ca}.pem {extensions}"
            ),
        );
    }
}

#[test]
fn only_the_right_certificates_get_through() {
    let keys = tempfile::tempdir().unwrap();
    make_certificates(keys.path());
    let tls = |ca: &str, own: Option<&str>, mutual| Tls {
        ca: keys.path().join(format!("{ca}-ca.pem")),
        certificate: own.map(|own| keys.path().join(format!("{own}.pem"))),
        private_key: own.map(|own| keys.path().join(format!("{own}.key"))),
        mutual,
    };
    let open = |host: &Host, profile, listen: &str, connect: &str, tls| {
        let mut options = host.options(profile, listen, connect);
        options.link.tls = tls;
        Context::new(options)
    };
    for mutual in [false, true] {
        let near = Host::new();
        let router = open(
            &near,
            Profile::Router,
            "tls/127.0.0.1:0",
            "",
            Some(tls("home", Some("home"), mutual)),
        )
        .unwrap();
        let (endpoint, robot) = (router.listening().remove(0), near.node("robot"));
        let secret = robot
            .advertise::<u32>(roplat::link::Topic::new("/secret").latched())
            .unwrap();
        secret.publish(7).unwrap();
        let (_subscription, orders) = collect::<u32>(&robot, "/orders");

        let plain = endpoint.replace("tls", "tcp");
        let attempts = [
            (&plain, None, false),
            (&endpoint, Some(tls("foreign", Some("home"), true)), false),
            (&endpoint, Some(tls("home", None, false)), !mutual),
            (&endpoint, Some(tls("home", Some("foreign"), true)), !mutual),
            (&endpoint, Some(tls("home", Some("home"), true)), true),
        ];
        for (number, (endpoint, tls, is_welcome)) in (0..).zip(attempts) {
            let far = Host::new();
            let visitor = open(&far, Profile::Client, "", endpoint, tls)
                .unwrap()
                .create_node("visitor")
                .unwrap();
            let (_subscription, secrets) = collect::<u32>(&visitor, "/secret");
            let order = visitor
                .advertise::<u32>(roplat::link::Topic::new("/orders").latched())
                .unwrap();
            order.publish(number).unwrap();
            if is_welcome {
                assert_eq!((next(&secrets), next(&orders)), (7, number));
            } else {
                assert!(matches!(
                    visitor.context().wait_connected(Duration::from_millis(500)),
                    Err(Error::Timeout)
                ));
                assert!(secrets.try_recv().is_err() && orders.try_recv().is_err());
            }
        }
    }

    let host = Host::new();
    let refusal = |listen, tls| open(&host, Profile::Router, listen, "", Some(tls)).unwrap_err();
    assert_mentions(
        refusal(ANY_PORT, tls("home", Some("home"), true)),
        &["tls/HOST:PORT"],
    );
    assert_mentions(
        refusal("tls/127.0.0.1:0", tls("home", None, false)),
        &["needs a certificate"],
    );
    assert_mentions(
        refusal("tls/127.0.0.1:0", tls("lost", Some("home"), false)),
        &["lost-ca.pem"],
    );
}
