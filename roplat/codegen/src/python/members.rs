//! The `_fields_` of a class, with the padding that ctypes would not add by itself.

use roplat_schema::Layout;

use crate::unit::emit;

/// ctypes aligns to 8 bytes at most. Each generated class has its layout's alignment up to that.
const MAX_ALIGN: usize = 8;

#[derive(Default)]
pub(super) struct Members {
    entries: Vec<(String, String)>,
    end: usize,
    align: usize,
    /// Whether there are entries that are no fields of the message.
    pub(super) padded: bool,
}

impl Members {
    /// Adds a field that has the alignment `align` in Rust.
    pub(super) fn add(
        &mut self,
        name: &str,
        ctype: String,
        offset: usize,
        size: usize,
        align: usize,
    ) {
        let align = align.min(MAX_ALIGN);
        self.pad_to(offset, align);
        self.entries.push((name.to_owned(), ctype));
        self.end = offset + size;
        self.align = self.align.max(align);
    }

    /// Gives the class the size and the alignment of `layout`.
    pub(super) fn finish(&mut self, layout: &Layout) {
        let align = layout.align().min(MAX_ALIGN);
        self.pad_to(layout.size(), align);
        if align > self.align.max(1) {
            self.entries.push((
                "_pad_end_".into(),
                format!("ctypes.c_uint{} * 0", 8 * align),
            ));
            self.padded = true;
        }
    }

    fn pad_to(&mut self, offset: usize, align: usize) {
        if self.end.next_multiple_of(align) != offset {
            self.entries.push((
                format!("_pad_{}_", self.end),
                format!("ctypes.c_uint8 * {}", offset - self.end),
            ));
            self.padded = true;
        }
    }

    pub(super) fn write(&self, out: &mut String) {
        emit!(out, "    _fields_ = [");
        for (name, ctype) in &self.entries {
            emit!(out, "        (\"{name}\", {ctype}),");
        }
        emit!(out, "    ]");
    }
}
