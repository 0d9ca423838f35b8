//! The bundle's container: a magic number, a format version, a table of sections, and the sections.
//! Numbers are little-endian `u32`s.

use std::{cell::OnceCell, ops::Range, rc::Rc};

use toolbooth_search::{
    Ordinal, VectorSource,
    pieces::Piece,
    vector::{Levels, PACKED_BYTES},
};
use toolbooth_wire::ApiError;

const MAGIC: [u8; 4] = *b"TLBT";
pub const FORMAT_VERSION: u32 = 8;
const SECTIONS: usize = Section::ToolSigns as usize + 1;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Section {
    Manifest,
    Settings,
    Ids,
    Words,
    WordLists,
    Facets,
    FacetLists,
    Rows,
    Cards,
    /// With one, each record is a Zstandard frame.
    Dictionary,
    Records,
    /// These four are empty in a bundle that was built without the model.
    Pieces,
    PieceVectors,
    ToolVectors,
    ToolSigns,
}

/// Where the bytes are. In the Worker they stay in a JavaScript buffer, and only what is read is copied.
pub trait Source {
    /// `None` if that would read past the end.
    fn fill(&self, from: usize, buffer: &mut [u8]) -> Option<()>;
}

impl Source for Vec<u8> {
    fn fill(&self, from: usize, buffer: &mut [u8]) -> Option<()> {
        self.get(from..)?.get(..buffer.len()).map(|bytes| buffer.copy_from_slice(bytes))
    }
}

#[derive(Debug, PartialEq, derive_more::Display)]
pub enum BundleError {
    #[display("the catalog bundle is damaged")]
    Damaged,
    #[display("the catalog bundle has format {found}, and this build reads {FORMAT_VERSION}")]
    Version { found: u32 },
}

impl std::error::Error for BundleError {}

/// The offset of each part and of the end, from the start of the table, then the parts. `None` past 4 GiB.
pub fn pack(parts: &[Vec<u8>]) -> Option<Vec<u8>> {
    let mut offset = parts.len().checked_add(1)?.checked_mul(4)?;
    let mut bytes = u32::try_from(offset).ok()?.to_le_bytes().to_vec();
    for part in parts {
        offset = offset.checked_add(part.len())?;
        bytes.extend(u32::try_from(offset).ok()?.to_le_bytes());
    }
    parts.iter().for_each(|part| bytes.extend_from_slice(part));
    Some(bytes)
}

pub fn write(mut sections: Vec<(Section, Vec<u8>)>) -> Option<Vec<u8>> {
    sections.sort_by_key(|(section, _)| *section as usize);
    let sections: Vec<_> = sections.into_iter().map(|(_, bytes)| bytes).collect();
    Some([&MAGIC[..], &FORMAT_VERSION.to_le_bytes(), &pack(&sections)?].concat())
}

#[derive(Clone)]
pub struct Bundle {
    source: Rc<dyn Source>,
    sections: [Range<usize>; SECTIONS],
}

fn pair(source: &dyn Source, at: usize) -> Option<(u32, u32)> {
    let mut bytes = [[0; 4]; 2];
    source.fill(at, bytes.as_flattened_mut())?;
    Some(bytes.map(u32::from_le_bytes).into())
}

/// Where a part of what [`pack`] wrote at `table` is.
fn locate(source: &dyn Source, table: usize, index: usize) -> Option<Range<usize>> {
    let (start, end) = pair(source, table.checked_add(index.checked_mul(4)?)?)?;
    Some(table.checked_add(start as usize)?..table.checked_add(end as usize)?)
}

impl Bundle {
    pub fn open(source: Rc<dyn Source>) -> Result<Self, BundleError> {
        const TABLE: usize = 8;
        match pair(&*source, 0) {
            Some((magic, FORMAT_VERSION)) if magic.to_le_bytes() == MAGIC => {}
            Some((magic, found)) if magic.to_le_bytes() == MAGIC => return Err(BundleError::Version { found }),
            _ => return Err(BundleError::Damaged),
        }
        let is_there = |range: &Range<usize>| source.fill(range.end, &mut []).is_some();
        let sections: Vec<_> =
            (0..SECTIONS).map_while(|index| locate(&*source, TABLE, index).filter(is_there)).collect();
        Ok(Self { sections: sections.try_into().map_err(|_| BundleError::Damaged)?, source })
    }

    fn place(&self, section: Section) -> Range<usize> {
        self.sections.get(section as usize).cloned().unwrap_or_default()
    }

    fn read(&self, range: Range<usize>) -> Option<Vec<u8>> {
        let mut bytes = vec![0; range.len()];
        self.source.fill(range.start, &mut bytes).map(|()| bytes)
    }

    pub fn has(&self, section: Section) -> bool {
        !self.place(section).is_empty()
    }

    pub fn section(&self, section: Section) -> Option<Vec<u8>> {
        self.read(self.place(section))
    }

    /// One tool's record, as it is stored.
    pub fn record(&self, ordinal: Ordinal) -> Option<Vec<u8>> {
        let place = self.place(Section::Records);
        let record = locate(&*self.source, place.start, ordinal.into())?;
        if record.end > place.end {
            return None;
        }
        self.read(record)
    }
}

/// Reading across the JavaScript boundary costs more than scoring a vector, so the pages that have been read are kept,
/// for sections that are small enough.
pub struct Vectors {
    bundle: Bundle,
    pieces: Vec<OnceCell<Vec<u8>>>,
    tools: Vec<OnceCell<Vec<u8>>>,
}

const PAGE_VECTORS: usize = 16;
const PAGE_BYTES: usize = PAGE_VECTORS * PACKED_BYTES;
const KEPT_SECTION_BYTES_MAX: usize = 6 * 1024 * 1024;

impl Vectors {
    pub fn of(bundle: &Bundle) -> Self {
        let pages = |section: Section| {
            let bytes = bundle.place(section).len();
            if bytes <= KEPT_SECTION_BYTES_MAX { vec![OnceCell::new(); bytes / PAGE_BYTES] } else { Vec::new() }
        };
        Self { bundle: bundle.clone(), pieces: pages(Section::PieceVectors), tools: pages(Section::ToolVectors) }
    }

    /// Zero where the bundle is damaged.
    fn load(&self, section: Section, pages: &[OnceCell<Vec<u8>>], index: usize, into: &mut Levels) {
        let start = |index: usize| self.bundle.place(section).start.saturating_add(index.saturating_mul(PACKED_BYTES));
        let Some(page) = pages.get(index / PAGE_VECTORS) else {
            let mut vector = [0; PACKED_BYTES];
            self.bundle.source.fill(start(index), &mut vector);
            return into.load(&vector);
        };
        let first = start(index.saturating_sub(index % PAGE_VECTORS));
        let bytes = page.get_or_init(|| self.bundle.read(first..first.saturating_add(PAGE_BYTES)).unwrap_or_default());
        into.load(bytes.as_chunks().0.get(index % PAGE_VECTORS).unwrap_or(&[0; PACKED_BYTES]));
    }
}

impl VectorSource for Vectors {
    fn load_piece(&self, piece: Piece, into: &mut Levels) {
        self.load(Section::PieceVectors, &self.pieces, piece as usize, into);
    }

    fn load_tool(&self, tool: Ordinal, into: &mut Levels) {
        self.load(Section::ToolVectors, &self.tools, tool.into(), into);
    }
}

pub(crate) fn damaged() -> ApiError {
    ApiError::unavailable("The catalog bundle is damaged. The operator must build it again.")
}
