//! Reading a recording: Roplat's or another program's, whole or cut short.

use std::collections::{BTreeMap, HashMap};
use std::fs::File;
use std::io::{BufReader, Read, Seek, SeekFrom};
use std::ops::RangeInclusive;

use mcap::records::{Metadata, Record};
use mcap::sans_io::{
    LinearReadEvent, LinearReader, LinearReaderOptions, SummaryReadEvent, SummaryReader,
    SummaryReaderOptions,
};
use mcap::{McapError, McapResult, Summary};
use roplat::schema::Encoding;

use super::*;
use crate::{Result, topic};

/// No record of a channel's message is larger.
const LONGEST_RECORD: usize = 2 << 30;
/// Memory is taken in such steps, so that a damaged length costs no more than the file has.
const LONGEST_READ: usize = 4 << 20;

/// What a recording holds.
#[derive(Default)]
pub(crate) struct Contents {
    /// By their MCAP channel.
    pub(crate) streams: BTreeMap<u16, Stream>,
    pub(crate) counts: BTreeMap<u16, u64>,
    /// The times of the first and the last message, in nanoseconds.
    pub(crate) span: Option<RangeInclusive<u64>>,
    /// What the recorder missed, by name.
    pub(crate) missed: BTreeMap<String, u64>,
    /// Whether its writer never finished it.
    pub(crate) is_cut: bool,
}

/// A message, as it lies in the file.
pub(crate) struct Event<'a> {
    pub(crate) stream: u16,
    pub(crate) time: u64,
    pub(crate) data: &'a [u8],
}

pub(crate) struct Reader {
    file: BufReader<File>,
    /// Whether the file has no proper end. After a loss of power, anything may be there instead.
    is_unfinished: bool,
}

impl Reader {
    pub(crate) fn new(file: File) -> Self {
        Self {
            file: BufReader::new(file),
            is_unfinished: false,
        }
    }

    /// Looks in the index, and reads the whole file only if that does not say enough.
    pub(crate) fn contents(&mut self) -> Result<Contents> {
        let summary = self.summary();
        self.is_unfinished = summary.is_err();
        match summary {
            Ok(Some(summary)) if is_complete(&summary) => self.indexed(summary),
            _ => self.scan(),
        }
    }

    /// Calls `each` with the messages in the file's order, for as long as it returns true.
    pub(crate) fn messages(&mut self, mut each: impl FnMut(Event) -> Result<bool>) -> Result {
        let read = self.records(0, |record| match record {
            Record::Message { header, data } => each(Event {
                stream: header.channel_id,
                time: header.log_time,
                data: &data,
            }),
            _ => Ok(true),
        });
        read.map(drop)
    }

    fn summary(&mut self) -> McapResult<Option<Summary>> {
        let options = SummaryReaderOptions::default().with_record_length_limit(LONGEST_RECORD);
        let mut reader = SummaryReader::new_with_options(options);
        while let Some(event) = reader.next_event() {
            match event? {
                SummaryReadEvent::ReadRequest(len) => {
                    let read = self.file.read(reader.insert(len.min(LONGEST_READ)))?;
                    reader.notify_read(read);
                }
                SummaryReadEvent::SeekRequest(to) => reader.notify_seeked(self.file.seek(to)?),
            }
        }
        Ok(reader.finish())
    }

    fn indexed(&mut self, summary: Summary) -> Result<Contents> {
        let statistics = summary.stats.unwrap_or_default();
        let mut contents = Contents {
            counts: statistics.channel_message_counts,
            span: (statistics.message_count > 0)
                .then_some(statistics.message_start_time..=statistics.message_end_time),
            ..Contents::default()
        };
        for (id, channel) in summary.channels {
            let schema = channel.schema.as_ref().map(|it| (&it.name, &*it.data));
            let stored = stored_type(&channel.message_encoding, schema);
            let stream = stream(&channel.topic, stored, &channel.metadata)?;
            contents.streams.insert(id, stream);
        }
        if let Some(index) = (summary.metadata_indexes.iter()).rfind(|index| index.name == MISSED) {
            self.records(index.offset, |record| {
                if let Record::Metadata(metadata) = record {
                    contents.note(metadata);
                }
                Ok(false)
            })?;
        }
        Ok(contents)
    }

    fn scan(&mut self) -> Result<Contents> {
        let (mut contents, mut schemas) = (Contents::default(), HashMap::new());
        let is_cut = self.records(0, |record| {
            match record {
                Record::Schema { header, data } => {
                    _ = schemas.insert(header.id, (header.name, data.into_owned()))
                }
                Record::Channel(channel) => {
                    let schema = schemas
                        .get(&channel.schema_id)
                        .map(|(name, data)| (name, &data[..]));
                    let stored = stored_type(&channel.message_encoding, schema);
                    let stream = stream(&channel.topic, stored, &channel.metadata)?;
                    contents.streams.insert(channel.id, stream);
                }
                Record::Message { header, .. } => {
                    *contents.counts.entry(header.channel_id).or_default() += 1;
                    let time = header.log_time;
                    let span = contents.span.take().unwrap_or(time..=time);
                    contents.span = Some(time.min(*span.start())..=time.max(*span.end()));
                }
                Record::Metadata(metadata) => contents.note(metadata),
                _ => {}
            }
            Ok(true)
        })?;
        Ok(Contents { is_cut, ..contents })
    }

    /// Calls `each` with the records from `offset` on, for as long as it returns true, and says
    /// whether the file was cut short. A chunk is checked before any of it is given out.
    fn records(
        &mut self,
        offset: u64,
        mut each: impl FnMut(Record) -> Result<bool>,
    ) -> Result<bool> {
        self.file.seek(SeekFrom::Start(offset))?;
        let options = LinearReaderOptions::default()
            .with_skip_start_magic(offset != 0)
            .with_prevalidate_chunk_crcs(true)
            .with_record_length_limit(LONGEST_RECORD);
        let mut reader = LinearReader::new_with_options(options);
        let mut has_begun = false;
        while let Some(event) = reader.next_event() {
            match event {
                Ok(LinearReadEvent::ReadRequest(len)) => {
                    let read = self.file.read(reader.insert(len.min(LONGEST_READ)))?;
                    reader.notify_read(read);
                }
                Ok(LinearReadEvent::Record { opcode, data }) => {
                    has_begun = true;
                    let record = mcap::parse_record(opcode, data);
                    if record.is_err() && self.is_unfinished {
                        return Ok(true);
                    } else if !each(record.map_err(damaged)?)? {
                        break;
                    }
                }
                Err(_) if !has_begun && offset == 0 => return Err("it is no MCAP file".into()),
                Err(_) if self.is_unfinished => return Ok(true),
                Err(error) => return Err(damaged(error).into()),
            }
        }
        Ok(false)
    }
}

impl Contents {
    fn note(&mut self, Metadata { name, metadata }: Metadata) {
        if name == MISSED {
            let count = |(name, count): (String, String)| Some((name, count.parse().ok()?));
            self.missed = metadata.into_iter().filter_map(count).collect();
        }
    }
}

/// A writer may leave any part of the index out.
fn is_complete(summary: &Summary) -> bool {
    summary.stats.as_ref().is_some_and(|statistics| {
        let counted = statistics.channel_message_counts.values();
        summary.channels.len() == statistics.channel_count as usize
            && counted.fold(0, |sum: u64, count| sum.saturating_add(*count))
                == statistics.message_count
    })
}

fn damaged(error: McapError) -> String {
    format!("it is damaged: {}", super::cause(error))
}

/// What MCAP itself says of a channel's messages. All but protobuf are bytes, which match any type.
fn stored_type(encoding: &str, schema: Option<(&String, &[u8])>) -> MessageType {
    let protobuf = schema.filter(|_| encoding == "protobuf");
    MessageType {
        encoding: protobuf.map_or(Encoding::Bytes, |_| Encoding::Protobuf),
        name: schema.map_or(encoding, |(name, _)| name).to_owned().into(),
        schema: protobuf.map_or(Vec::new(), |(_, data)| data.into()).into(),
    }
}

fn stream(name: &str, stored: MessageType, metadata: &BTreeMap<String, String>) -> Result<Stream> {
    use Encoding::*;
    let entry = |key| metadata.get(key).map_or("", String::as_str);
    let damaged = |part| format!("the {part} of '{name}' is damaged");
    let layout =
        || (entry(LAYOUT_KEY).parse()).map_err(|error| format!("{}: {error}", damaged("layout")));
    let content = match entry(FORMAT_KEY) {
        "" => Content::Foreign(stored),
        CHANNEL_FORMAT => {
            let mut kinds = [Kind::Ring, Kind::Latest].into_iter();
            let kind = kinds.find(|kind| kind.to_string() == entry(KIND_KEY));
            Content::Transparent(kind.ok_or_else(|| damaged("kind"))?, layout()?)
        }
        TOPIC_FORMAT => {
            let mut encodings = [Bytes, Text, Protobuf, Transparent, Custom].into_iter();
            let encoding = encodings.find(|it| topic::encoding_name(*it) == entry(ENCODING_KEY));
            let message = match encoding.ok_or_else(|| damaged("encoding"))? {
                Transparent => MessageType::transparent(&layout()?),
                encoding => MessageType {
                    encoding,
                    name: entry(TYPE_KEY).to_owned().into(),
                    schema: if encoding == Protobuf {
                        stored.schema
                    } else {
                        Vec::new().into()
                    },
                },
            };
            let [robot, namespace] = [ROBOT_KEY, NAMESPACE_KEY].map(|key| entry(key).into());
            Content::Topic {
                message,
                latched: entry(KIND_KEY) == LATCHED,
                place: Place { robot, namespace },
            }
        }
        other => {
            return Err(format!(
                "'{name}' has recording format {other}, and this program reads formats up to {TOPIC_FORMAT}"
            )
            .into());
        }
    };
    Ok(Stream {
        name: name.into(),
        content,
    })
}
