//! Views of a payload.

use std::ptr::NonNull;
use std::sync::Arc;
use std::sync::atomic::Ordering::*;

use super::run::Run;
use super::seat::Tenant;

/// Where a payload lies. The call that gave it says for how long.
#[derive(Clone, Copy, Debug)]
pub struct Sample {
    /// The start of the payload, aligned for its type.
    pub data: NonNull<u8>,
    /// How many elements a variable-size payload has. Zero for a fixed one.
    pub elements: usize,
}

// SAFETY: it is only an address; using it is unsafe.
unsafe impl Send for Sample {}
// SAFETY: as above.
unsafe impl Sync for Sample {}

/// A pinned block. It stays mapped and is not reused until the lease is dropped, even if its end
/// closes or its writer dies. It holds no place in a ring.
pub struct Lease {
    sample: Sample,
    pub(super) block: usize,
    pub(super) run: Arc<Run>,
    tenant: Arc<Tenant>,
    pin: usize,
}

impl Lease {
    /// Pins a block that cannot be reused at this moment, with a free pin from `first_pin` on.
    pub(super) fn new(
        tenant: &Arc<Tenant>,
        first_pin: usize,
        run: &Arc<Run>,
        block: usize,
        elements: usize,
    ) -> Option<Self> {
        let pins = tenant.seat().pins();
        let pin = (first_pin..pins.len()).find(|&pin| pins[pin].load(Acquire) == 0)?;
        pins[pin].store(run.pin(block), Relaxed);
        let sample = Sample {
            data: run.block(block),
            elements,
        };
        Some(Self {
            sample,
            block,
            run: Arc::clone(run),
            tenant: Arc::clone(tenant),
            pin,
        })
    }

    /// The payload. Only a writer's lease may be written.
    pub fn sample(&self) -> Sample {
        self.sample
    }

    pub(super) fn is_of(&self, tenant: &Arc<Tenant>) -> bool {
        Arc::ptr_eq(&self.tenant, tenant)
    }

    /// Whether the lease was inherited through `fork`. The parent may then reuse the block.
    pub fn is_inherited(&self) -> bool {
        !self.tenant.region.process.is_current()
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        if !self.is_inherited() {
            // Release: the block has been read before the writer reuses it.
            self.tenant.seat().pins[self.pin].store(0, Release);
        }
    }
}
