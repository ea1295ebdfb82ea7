//! Protobuf messages as payloads.

/// Declares the messages that `roplat_proto::compile` made in `build.rs`, in one module for each package.
#[macro_export]
macro_rules! include_protos {
    () => {
        include!(concat!(env!("OUT_DIR"), "/roplat_protos.rs"));
    };
}

/// Lets Link carry a prost message that `roplat_proto` did not make.
///
/// It takes the type, its full protobuf name, and an encoded `FileDescriptorSet` for tools, which
/// may be empty.
#[macro_export]
macro_rules! protobuf_codec {
    ($message:ty, $name:expr, $descriptors:expr) => {
        impl $crate::link::Codec for $message {
            fn message_type() -> $crate::link::MessageType {
                $crate::link::MessageType::new(
                    $crate::link::Encoding::Protobuf,
                    $name,
                    $descriptors,
                )
            }

            fn size(&self) -> usize {
                $crate::link::prost::Message::encoded_len(self)
            }

            fn write(&self, mut bytes: &mut [u8]) {
                $crate::link::prost::Message::encode_raw(self, &mut bytes);
            }

            fn parse(bytes: &[u8]) -> ::core::result::Result<Self, $crate::link::ParseError> {
                ::core::result::Result::Ok($crate::link::prost::Message::decode(bytes)?)
            }
        }
    };
}
