//! Link and its nodes, on one host and between hosts. Two hosts are two runtime directories.

mod actors;
mod bridge;
mod diagnostics;
mod faults;
mod flapping;
mod names;
mod network;
mod nodes;
mod padding;
mod parameters;
mod proxy;
mod security;
mod services;
mod stock;
mod support;
mod systems;
mod topics;
