//! Writing a recording.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::BufWriter;

use mcap::records::{MessageHeader, Metadata};
use mcap::write::NoSeek;
use mcap::{Compression, McapResult, WriteOptions};

use super::{Content, FORMAT, FORMAT_KEY, KIND_KEY, LAYOUT_KEY, MISSED, Mapping, Stream};

pub(crate) struct Writer {
    mcap: mcap::Writer<NoSeek<BufWriter<File>>>,
    /// For each stream, in the order added: its MCAP channel, and how to encode its messages.
    streams: Vec<(u16, Option<Mapping>)>,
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
        let (schema, encoding, metadata, mapping) = match content {
            Content::Transparent(kind, schema) => {
                let mapping = Mapping::of(schema);
                let (type_name, descriptor) = mapping.describe(schema.id());
                let metadata = [
                    (FORMAT_KEY.into(), FORMAT.into()),
                    (KIND_KEY.into(), kind.to_string()),
                    (LAYOUT_KEY.into(), schema.to_string()),
                ];
                let id = self.mcap.add_schema(&type_name, "protobuf", &descriptor)?;
                (id, "protobuf", metadata.into(), Some(mapping))
            }
            Content::Encoded(encoding) => (0, encoding.as_str(), BTreeMap::new(), None),
        };
        let channel = self.mcap.add_channel(schema, name, encoding, &metadata)?;
        self.streams.push((channel, mapping));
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
        let (channel_id, mapping) = &self.streams[stream];
        let header = MessageHeader {
            channel_id: *channel_id,
            sequence: sequence as u32,
            log_time: time,
            publish_time: time,
        };
        let data = mapping.as_ref().map_or(message, |mapping| {
            mapping.encode(message, &mut self.encoded);
            &self.encoded
        });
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
