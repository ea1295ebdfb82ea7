//! Writing a recording.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::BufWriter;

use mcap::records::{MessageHeader, Metadata};
use mcap::write::NoSeek;
use mcap::{Compression, McapResult, WriteOptions};

use super::*;
use crate::{format, topic};

pub(crate) struct Writer {
    mcap: mcap::Writer<NoSeek<BufWriter<File>>>,
    /// For each stream, in the order added: its MCAP channel, and how to encode its messages.
    streams: Vec<(u16, Packing)>,
    encoded: Vec<u8>,
}

impl Writer {
    pub(crate) fn new(file: File, compression: Option<Compression>) -> McapResult<Self> {
        // Without seeking, the file only grows by whole chunks, so it is valid up to any cut.
        let options = WriteOptions::new()
            .library(concat!("roplat ", env!("CARGO_PKG_VERSION")))
            .disable_seeking(true)
            .compression(compression)
            .compression_threads(0)
            .calculate_data_section_crc(false);
        Ok(Self {
            mcap: options.create(NoSeek::new(BufWriter::new(file)))?,
            streams: Vec::new(),
            encoded: Vec::new(),
        })
    }

    /// Adds a stream. Streams are numbered from 0, in the order added.
    pub(crate) fn add(&mut self, Stream { name, content }: &Stream) -> McapResult<()> {
        let packing = Packing::of(content);
        let schema = match packing.describe() {
            (_, descriptors) if descriptors.is_empty() => 0,
            (type_name, descriptors) => {
                self.mcap.add_schema(&type_name, "protobuf", &descriptors)?
            }
        };
        let metadata = metadata(content)
            .into_iter()
            .map(|(key, value)| (key.into(), value));
        let channel = (self.mcap).add_channel(schema, name, "protobuf", &metadata.collect())?;
        self.streams.push((channel, packing));
        Ok(())
    }

    /// Writes a valid message. `time` is in nanoseconds since the Unix epoch.
    pub(crate) fn write(
        &mut self,
        stream: usize,
        sequence: u64,
        time: u64,
        message: &[u8],
    ) -> McapResult<()> {
        let (channel_id, packing) = &self.streams[stream];
        let header = MessageHeader {
            channel_id: *channel_id,
            sequence: sequence as u32,
            log_time: time,
            publish_time: time,
        };
        let data = packing.pack(message, &mut self.encoded);
        self.mcap.write_to_known_channel(&header, data)
    }

    /// Notes how many messages of each name have been missed so far.
    pub(crate) fn count_missed(&mut self, missed: &BTreeMap<String, u64>) -> McapResult<()> {
        let counts = missed.iter();
        self.mcap.write_metadata(&Metadata {
            name: MISSED.into(),
            metadata: (counts.map(|(name, count)| (name.clone(), count.to_string()))).collect(),
        })
    }

    /// Hands everything to the system, so that it outlives this process.
    pub(crate) fn flush(&mut self) -> McapResult<()> {
        self.mcap.flush()
    }

    /// Writes the index.
    pub(crate) fn finish(mut self) -> McapResult<()> {
        self.mcap.finish().map(drop)
    }
}

fn metadata(content: &Content) -> Vec<(&'static str, String)> {
    match content {
        Content::Transparent(kind, schema) => vec![
            (FORMAT_KEY, CHANNEL_FORMAT.into()),
            (KIND_KEY, kind.to_string()),
            (LAYOUT_KEY, schema.to_string()),
        ],
        Content::Topic {
            message,
            latched,
            place,
        } => {
            let mut entries = vec![
                (FORMAT_KEY, TOPIC_FORMAT.into()),
                (KIND_KEY, if *latched { LATCHED } else { TOPIC }.into()),
                (ENCODING_KEY, topic::encoding_name(message.encoding).into()),
                (TYPE_KEY, message.name.to_string()),
                (ROBOT_KEY, place.robot.clone()),
                (NAMESPACE_KEY, place.namespace.clone()),
            ];
            entries.extend(format::layout(message).map(|it| (LAYOUT_KEY, it.to_string())));
            entries
        }
        Content::Foreign(_) => Vec::new(),
    }
}
