//! Nodes that C++ and Python both have, and that do the same.

/// The nodes of `cpp/twins.h`.
pub mod cpp {
    use crate::messages::{CppToken, Grid, Sample, Sighting};
    use roplat::Batch;
    use roplat::comm::{Consumer, Frame, Producer, Publisher, Subscriber};
    use roplat_host::node;

    /// Gives its tick's number and `dt`, and stops the system at `last`.
    #[node(cpp = "twins::Source", output = Sample)]
    pub struct Source {
        last: u64,
    }

    #[node(cpp = "twins::Scale", input = (Sample, f32), output = Sample)]
    pub struct Scale {
        offset: u64,
    }

    #[node(cpp = "twins::Sink", input = Sample)]
    pub struct Sink {
        out: Producer<Sample>,
    }

    /// Gives the name and the text joined, the samples' numbers, and the last sample.
    #[node(cpp = "twins::Digest", input = (Batch<Sample>, Option<String>), output = (String, Vec<u64>, Option<Sample>))]
    pub struct Digest {
        name: String,
    }

    /// Logs 1 in `on_init` and 2 in `on_shutdown`, and fails where `fault` says.
    #[node(cpp = "twins::Faulty", output = Sample)]
    pub struct Faulty {
        fault: String,
        log: Producer<u8>,
    }

    /// Gives the first cell and the address of the latest grid, and of the next in the ring.
    #[node(cpp = "twins::Locator", output = (Sighting, Sighting))]
    pub struct Locator {
        latest: Subscriber<Grid>,
        ring: Consumer<Grid>,
    }

    /// Fills a loan with 5s, and gives its address and the end.
    #[node(cpp = "twins::Lender", input = Publisher<Grid>, output = (u64, Publisher<Grid>))]
    pub struct Lender;

    /// Sends the next bytes on as a frame, whose header has their count.
    #[node(cpp = "twins::Framer")]
    pub struct Framer {
        bytes: Consumer<[u8]>,
        frames: Producer<Frame<Sample, u8>>,
    }

    /// Makes a token with this id, and tells where its memory is. A token logs its id when it is destroyed.
    #[node(cpp = "twins::Maker", input = u64, output = (CppToken, Sighting))]
    pub struct Maker {
        destroyed: Producer<u64>,
    }

    #[node(cpp = "twins::Viewer", input = CppToken, output = Sighting)]
    pub struct Viewer;

    #[node(cpp = "twins::Subtract", input = (CppToken, CppToken), output = u64)]
    pub struct Subtract;

    /// Gives the tokens back in reverse order, after the optional one.
    #[node(cpp = "twins::Reverse", input = (Vec<CppToken>, Option<CppToken>), output = Vec<CppToken>)]
    pub struct Reverse;
}

/// The same nodes in `python/twins.py`.
pub mod python {
    use crate::messages::{Grid, PyToken, Sample, Sighting};
    use roplat::Batch;
    use roplat::comm::{Consumer, Frame, Producer, Publisher, Subscriber};
    use roplat_host::node;

    #[node(py = "twins.Source", output = Sample)]
    pub struct Source {
        last: u64,
    }

    #[node(py = "twins.Scale", input = (Sample, f32), output = Sample)]
    pub struct Scale {
        offset: u64,
    }

    #[node(py = "twins.Sink", input = Sample)]
    pub struct Sink {
        out: Producer<Sample>,
    }

    #[node(py = "twins.Digest", input = (Batch<Sample>, Option<String>), output = (String, Vec<u64>, Option<Sample>))]
    pub struct Digest {
        name: String,
    }

    #[node(py = "twins.Faulty", output = Sample)]
    pub struct Faulty {
        fault: String,
        log: Producer<u8>,
    }

    #[node(py = "twins.Locator", output = (Sighting, Sighting))]
    pub struct Locator {
        latest: Subscriber<Grid>,
        ring: Consumer<Grid>,
    }

    #[node(py = "twins.Lender", input = Publisher<Grid>, output = (u64, Publisher<Grid>))]
    pub struct Lender;

    #[node(py = "twins.Framer")]
    pub struct Framer {
        bytes: Consumer<[u8]>,
        frames: Producer<Frame<Sample, u8>>,
    }

    #[node(py = "twins.Maker", input = u64, output = (PyToken, Sighting))]
    pub struct Maker {
        destroyed: Producer<u64>,
    }

    #[node(py = "twins.Viewer", input = PyToken, output = Sighting)]
    pub struct Viewer;

    #[node(py = "twins.Subtract", input = (PyToken, PyToken), output = u64)]
    pub struct Subtract;

    #[node(py = "twins.Reverse", input = (Vec<PyToken>, Option<PyToken>), output = Vec<PyToken>)]
    pub struct Reverse;
}
