//! Nodes.

use std::sync::Arc;

use pyo3::prelude::*;
use roplat::link::{Level, Priority, Topic};
use roplat::msgs::log::v1::{LogLevel, LogRecord};
use roplat::node;

use super::callback::{Callback, Miss};
use super::context::Context;
use super::gate::call;
use super::handle::{Handle, InUse, Resource};
use super::kept::{Lifecycle, Registry, Timer, Token, Watcher};
use super::parameters::{Parameters, RemoteParameters};
use super::payload::Payload;
use super::publisher::Publisher;
use super::records;
use super::service::{Client, Service, Signature};
use super::subscriber::{Subscriber, Subscription};
use super::wait::elsewhere;
use crate::Object;
use crate::error::OrRaise;
use crate::wait::duration;

impl Resource for node::Node {}

/// A named part of a robot, which goes offline when it is closed or collected.
///
/// Its endpoints work for as long as they are kept themselves.
#[pyclass(frozen, immutable_type, extends = Handle, module = "roplat.link")]
pub struct Node;

fn to_topic(
    name: &str,
    keep_last: Option<usize>,
    lifespan: Option<f64>,
    deadline: Option<f64>,
) -> PyResult<Topic> {
    let seconds = |time: Option<f64>| time.map(duration).transpose();
    let topic = (keep_last.into_iter()).fold(Topic::new(name), Topic::keep_last);
    let topic = seconds(lifespan)?.into_iter().fold(topic, Topic::lifespan);
    Ok(seconds(deadline)?.into_iter().fold(topic, Topic::deadline))
}

impl Node {
    pub fn of(py: Python<'_>, node: node::Node) -> PyResult<Bound<'_, Self>> {
        Handle::new(node.name().to_owned(), node).into_object(py, Self)
    }

    fn raw<'py>(slf: &Bound<'py, Self>) -> PyResult<InUse<'py, node::Node>> {
        slf.as_super().get().open(slf.py())
    }

    /// Runs a short call of the node without the GIL.
    fn with<T: Send>(
        slf: &Bound<'_, Self>,
        work: impl FnOnce(&node::Node) -> roplat::Result<T> + Send,
    ) -> PyResult<T> {
        let node = &*Self::raw(slf)?;
        slf.py().detach(|| work(node)).or_raise()
    }

    /// The handle of what `open` makes to call `function`.
    fn calling<T: Resource>(
        slf: &Bound<'_, Self>,
        name: &str,
        function: &Object<'_>,
        open: impl FnOnce(&node::Node, Arc<Callback>) -> roplat::Result<T> + Send,
    ) -> PyResult<Handle> {
        let node = &*Self::raw(slf)?;
        Handle::calling(name, function, Some(node.context()), |callback| {
            open(node, callback)
        })
    }

    fn subscription<'py>(
        slf: &Bound<'py, Self>,
        (name, topic): (&str, Topic),
        message_type: &Object<'py>,
        callback: &Object<'py>,
        with_info: bool,
    ) -> PyResult<Bound<'py, Subscription>> {
        let payload = Payload::of(message_type)?;
        let handle = Self::calling(slf, name, callback, |node, callback| {
            let subscriber = node.subscriber_raw(topic, &payload.announced)?;
            Subscription::start(subscriber, payload, callback, with_info)
        })?;
        handle.into_object(slf.py(), Subscription)
    }
}

#[pymethods]
impl Node {
    /// Tells this node from others of its name, earlier runs among them.
    #[getter]
    fn instance_id(slf: &Bound<'_, Self>) -> PyResult<String> {
        Ok(Self::raw(slf)?.instance_id())
    }

    /// The context that made it.
    fn context(slf: &Bound<'_, Self>) -> PyResult<Context> {
        Ok(Context::of(Self::raw(slf)?.context()))
    }

    /// Its publishers, subscribers, servers and clients.
    fn endpoints<'py>(slf: &Bound<'py, Self>) -> PyResult<Vec<Object<'py>>> {
        records::list(slf.py(), &Self::raw(slf)?.endpoints(), records::endpoint)
    }

    /// Makes a publisher. A subscriber that is there before this returns gets its first message.
    #[pyo3(signature = (topic, message_type, *, keep_last = None, latched = false, lifespan = None, priority = None))]
    fn advertise<'py>(
        slf: &Bound<'py, Self>,
        topic: &str,
        message_type: &Object<'py>,
        keep_last: Option<usize>,
        latched: bool,
        lifespan: Option<f64>,
        priority: Option<&Object<'py>>,
    ) -> PyResult<Bound<'py, Publisher>> {
        let mut topic = to_topic(topic, keep_last, lifespan, None)?;
        if latched {
            topic = topic.latched();
        }
        if let Some(priority) = priority {
            let all = [Priority::Low, Priority::Normal, Priority::High];
            topic = topic.priority(records::variant(priority, "Priority", &all)?);
        }
        let (py, payload, node) = (slf.py(), Payload::of(message_type)?, Self::raw(slf)?);
        let (shared, announced) = (node.share(), payload.announced.clone());
        let raw = elsewhere(py, move || shared.advertise_raw(topic, &announced))?;
        Handle::new(raw.name().to_owned(), raw).into_object(py, Publisher(payload))
    }

    /// Calls `callback` with each message of the matching topics, for as long as the result is kept.
    ///
    /// With no callback it is `subscriber`.
    #[pyo3(signature = (topic, message_type, callback = None, *, keep_last = None, lifespan = None, deadline = None))]
    fn subscribe<'py>(
        slf: &Bound<'py, Self>,
        topic: &str,
        message_type: &Object<'py>,
        callback: Option<&Object<'py>>,
        keep_last: Option<usize>,
        lifespan: Option<f64>,
        deadline: Option<f64>,
    ) -> PyResult<Object<'py>> {
        let Some(callback) = callback else {
            return Self::subscriber(slf, topic, message_type, keep_last, lifespan, deadline)
                .map(Bound::into_any);
        };
        let topic = (topic, to_topic(topic, keep_last, lifespan, deadline)?);
        Self::subscription(slf, topic, message_type, callback, false).map(Bound::into_any)
    }

    /// Like `subscribe`, but `callback` also gets each message's `SampleInfo`.
    #[pyo3(signature = (topic, message_type, callback, *, keep_last = None, lifespan = None, deadline = None))]
    fn subscribe_samples<'py>(
        slf: &Bound<'py, Self>,
        topic: &str,
        message_type: &Object<'py>,
        callback: &Object<'py>,
        keep_last: Option<usize>,
        lifespan: Option<f64>,
        deadline: Option<f64>,
    ) -> PyResult<Bound<'py, Subscription>> {
        let topic = (topic, to_topic(topic, keep_last, lifespan, deadline)?);
        Self::subscription(slf, topic, message_type, callback, true)
    }

    /// Makes a subscriber with no callback, to read with `recv`, in a `for` loop or under asyncio.
    #[pyo3(signature = (topic, message_type, *, keep_last = None, lifespan = None, deadline = None))]
    fn subscriber<'py>(
        slf: &Bound<'py, Self>,
        topic: &str,
        message_type: &Object<'py>,
        keep_last: Option<usize>,
        lifespan: Option<f64>,
        deadline: Option<f64>,
    ) -> PyResult<Bound<'py, Subscriber>> {
        let topic = to_topic(topic, keep_last, lifespan, deadline)?;
        let payload = Payload::of(message_type)?;
        let raw = Self::with(slf, |node| node.subscriber_raw(topic, &payload.announced))?;
        Subscriber::of(slf.py(), raw, payload, deadline)
    }

    /// Answers each call of a service with what `handler` returns, for as long as the result is kept.
    /// An exception fails that call.
    fn create_service<'py>(
        slf: &Bound<'py, Self>,
        name: &str,
        request_type: &Object<'py>,
        reply_type: &Object<'py>,
        handler: &Object<'py>,
    ) -> PyResult<Bound<'py, Service>> {
        let types = Signature::of(request_type, reply_type)?;
        let handle = Self::calling(slf, name, handler, |node, handler| {
            let Signature { request, reply } = types.clone();
            let answer = move |request: &_, reply: &mut _| types.answer(&handler, request, reply);
            node.create_service_raw(name, &request.announced, &reply.announced, answer)
        })?;
        handle.into_object(slf.py(), Service)
    }

    /// Makes a client. Its server may start before or after it.
    fn create_client<'py>(
        slf: &Bound<'py, Self>,
        name: &str,
        request_type: &Object<'py>,
        reply_type: &Object<'py>,
    ) -> PyResult<Bound<'py, Client>> {
        let types = Signature::of(request_type, reply_type)?;
        let raw = Self::with(slf, |node| {
            node.create_client_raw(name, &types.request.announced, &types.reply.announced)
        })?;
        Handle::new(raw.name().to_owned(), raw).into_object(slf.py(), Client(types))
    }

    /// Declares the token `/nodes/<node>`, for as long as the result is kept.
    fn announce_liveliness<'py>(slf: &Bound<'py, Self>) -> PyResult<Bound<'py, Token>> {
        let name = format!("/nodes/{}", slf.as_super().get().name());
        Handle::new(name, Self::with(slf, node::Node::announce_liveliness)?)
            .into_object(slf.py(), Token)
    }

    /// Declares a token of any name.
    fn announce_token<'py>(slf: &Bound<'py, Self>, name: &str) -> PyResult<Bound<'py, Token>> {
        let token = Self::with(slf, |node| node.announce_token(name))?;
        Handle::new(name, token).into_object(slf.py(), Token)
    }

    /// Tells `callback` of the matching tokens that are there, and of each that comes or goes.
    fn watch_liveliness<'py>(
        slf: &Bound<'py, Self>,
        pattern: &str,
        callback: &Object<'py>,
    ) -> PyResult<Bound<'py, Watcher>> {
        let handle = Self::calling(slf, pattern, callback, |node, callback| {
            node.watch_liveliness(pattern, callback.for_events(records::liveliness))
        })?;
        handle.into_object(slf.py(), Watcher)
    }

    /// Starts to follow all nodes, this one too. Those of this host are known when it returns.
    fn registry<'py>(slf: &Bound<'py, Self>) -> PyResult<Bound<'py, Registry>> {
        Handle::new("the registry", Self::with(slf, node::Node::registry)?)
            .into_object(slf.py(), Registry)
    }

    /// The node's own parameters.
    fn parameters<'py>(slf: &Bound<'py, Self>) -> PyResult<Bound<'py, Parameters>> {
        let node = Self::raw(slf)?;
        Handle::new(node.name(), node.parameters().clone()).into_object(slf.py(), Parameters)
    }

    /// The way to the parameters of the node with this name, which may start later.
    fn parameters_of<'py>(
        slf: &Bound<'py, Self>,
        node: &str,
    ) -> PyResult<Bound<'py, RemoteParameters>> {
        let remote = Self::with(slf, |own| own.parameters_of(node))?;
        Handle::new(node, remote).into_object(slf.py(), RemoteParameters)
    }

    /// The latest diagnostic of each kind and subject, the most recent last.
    fn diagnostics<'py>(slf: &Bound<'py, Self>) -> PyResult<Vec<Object<'py>>> {
        records::list(
            slf.py(),
            &Self::raw(slf)?.diagnostics(),
            records::diagnostic,
        )
    }

    /// Tells `callback` of each diagnostic from now on. A repeat comes once a second at most.
    fn watch_diagnostics<'py>(
        slf: &Bound<'py, Self>,
        callback: &Object<'py>,
    ) -> PyResult<Bound<'py, Watcher>> {
        let handle = Self::calling(slf, "the diagnostics", callback, |node, callback| {
            node.watch_diagnostics(callback.for_events(records::diagnostic))
        })?;
        handle.into_object(slf.py(), Watcher)
    }

    /// Adds a diagnostic of the application's own. Its level stands until the next of that name.
    fn report(
        slf: &Bound<'_, Self>,
        level: &Object<'_>,
        name: &str,
        message: &str,
    ) -> PyResult<()> {
        let level = records::variant(level, "Level", &[Level::Ok, Level::Warning, Level::Error])?;
        Self::raw(slf)?.report(level, name, message);
        Ok(())
    }

    /// Publishes a record on `/logs/<node>`, with the caller's file and line. It never waits.
    fn log(slf: &Bound<'_, Self>, level: &Object<'_>, message: String) -> PyResult<()> {
        let caller = slf.py().import("sys")?.call_method0("_getframe");
        let place = caller.and_then(|frame| {
            let code = frame.getattr("f_code")?;
            let (file, function) = (code.getattr("co_filename")?, code.getattr("co_name")?);
            let line = frame.getattr("f_lineno")?;
            Ok((file.extract()?, line.extract()?, function.extract()?))
        });
        Self::_log(
            slf,
            level,
            message,
            String::new(),
            place.unwrap_or_default(),
        )
    }

    /// Like `log`, with the name of a logger, and a file, line and function.
    fn _log(
        slf: &Bound<'_, Self>,
        level: &Object<'_>,
        message: String,
        logger_name: String,
        place: (String, u32, String),
    ) -> PyResult<()> {
        let (file, line, function_name) = place;
        Self::raw(slf)?.log_record(LogRecord {
            level: records::numbered::<LogLevel>(level, "LogLevel")?.into(),
            message,
            logger_name,
            file,
            line,
            function_name,
            ..LogRecord::default()
        });
        Ok(())
    }

    /// Sets what the node's `NodeInfo` says of its kind and of its version.
    fn describe(slf: &Bound<'_, Self>, kind: &Object<'_>, version: &str) -> PyResult<()> {
        Self::raw(slf)?.describe(records::numbered(kind, "NodeKind")?, version);
        Ok(())
    }

    /// Calls `callback` after each `period` of seconds, for as long as the result is kept.
    fn create_timer<'py>(
        slf: &Bound<'py, Self>,
        period: f64,
        callback: &Object<'py>,
    ) -> PyResult<Bound<'py, Timer>> {
        let (name, period) = (format!("the timer of {period} s"), duration(period)?);
        let handle = Self::calling(slf, &name, callback, |node, callback| {
            node.create_timer(period, move || {
                (callback.run(|function| call(function, []).map(drop)))
                    .unwrap_or_else(Miss::report);
            })
        })?;
        handle.into_object(slf.py(), Timer)
    }

    /// The node's state. It is `ACTIVE` unless it is managed.
    fn lifecycle_state<'py>(slf: &Bound<'py, Self>) -> PyResult<Object<'py>> {
        records::member(
            slf.py(),
            "LifecycleState",
            Self::raw(slf)?.lifecycle_state(),
        )
    }

    /// Makes the node `UNCONFIGURED`, and calls `handler` to carry out each transition, for as long
    /// as the result is kept. If it raises, the state is `ERROR`.
    fn manage_lifecycle<'py>(
        slf: &Bound<'py, Self>,
        handler: &Object<'py>,
    ) -> PyResult<Bound<'py, Lifecycle>> {
        let handle = Self::calling(slf, "the lifecycle", handler, |node, handler| {
            node.manage_lifecycle(move |transition| {
                let outcome = handler.run(|function| {
                    let transition =
                        records::member(function.py(), "LifecycleTransition", transition)?;
                    call(function, [transition]).map(drop)
                });
                outcome.map_err(|miss| miss.into_cause().into())
            })
        })?;
        handle.into_object(slf.py(), Lifecycle)
    }
}
