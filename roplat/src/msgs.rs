//! The built-in messages: the protobuf packages `openember.msgs.*.v1`.

mod generated {
    crate::include_protos!();
}

pub use generated::openember::msgs::*;
