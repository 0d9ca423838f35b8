//! A few bytes on each tool, for the second pass over the best of a query's hits.

use std::collections::HashMap;

use crate::{
    Ordinal,
    action::{ACTIONS, Action, speaks_of_many},
    keywords::{Document, rarity},
    pieces::{Piece, Pieces},
    words::{Kind, Token, words},
};

const TITLE_PIECES_MAX: usize = 9;
const HEAD_BYTES: usize = 7;
const CARD_BYTES: usize = HEAD_BYTES + 3 * TITLE_PIECES_MAX;
/// A weight of 255 stands for this rarity.
const RARITY_MAX: f32 = 12.0;

const LISTS: u8 = 1;
const DEPRECATED: u8 = 2;
const HAS_USE_CASES: u8 = 4;
const LISTED: u8 = 8;

pub struct Cards(Vec<u8>);

#[derive(Clone, Copy)]
pub struct Card<'a>(&'a [u8; CARD_BYTES]);

impl Cards {
    pub fn open(bytes: Vec<u8>) -> Self {
        Self(bytes)
    }

    pub(crate) fn of(&self, tool: Ordinal) -> Card<'_> {
        Card(self.0.as_chunks().0.get(usize::from(tool)).unwrap_or(&[0; CARD_BYTES]))
    }
}

impl Card<'_> {
    /// Tools with the same one can stand in for each other.
    pub fn job(self) -> u16 {
        u16::from_le_bytes([self.0[0], self.0[1]])
    }

    /// Tools with the same one are operations of one API.
    pub fn provider(self) -> u16 {
        u16::from_le_bytes([self.0[5], self.0[6]])
    }

    pub(crate) fn action(self) -> Action {
        ACTIONS.get(usize::from(self.0[2])).copied().unwrap_or_default()
    }

    /// How many ids its path takes.
    pub fn depth(self) -> u8 {
        self.0[3]
    }

    pub fn lists(self) -> bool {
        self.0[4] & LISTS != 0
    }

    pub fn is_deprecated(self) -> bool {
        self.0[4] & DEPRECATED != 0
    }

    pub fn is_listed(self) -> bool {
        self.0[4] & LISTED != 0
    }

    pub fn has_use_cases(self) -> bool {
        self.0[4] & HAS_USE_CASES != 0
    }

    /// Each with its rarity among titles.
    pub fn title(self) -> impl Iterator<Item = (Piece, f32)> {
        let (pieces, _) = self.0.get(HEAD_BYTES..).unwrap_or_default().as_chunks::<3>();
        let used = pieces.iter().take_while(|[.., weight]| *weight > 0);
        used.map(|&[low, high, weight]| {
            (u16::from_le_bytes([low, high]).into(), f32::from(weight) * RARITY_MAX / 255.0)
        })
    }
}

/// The meaningful words of its title, and then those of its name that the title lacks. Each has its stem.
fn headline(document: &Document) -> Vec<(Token, String)> {
    let name = document.id.split_once('.').map_or("", |(_, name)| name);
    let mut headline: Vec<(Token, String)> = Vec::new();
    for word in words(&document.title).chain(words(name)).filter(|word| word.kind == Kind::Word && !word.is_filler()) {
        let stem = word.stem();
        if headline.iter().all(|(_, known)| *known != stem) {
            headline.push((word, stem));
        }
    }
    headline
}

fn head(document: &Document, job: u16, provider: u16) -> [u8; HEAD_BYTES] {
    let name = document.id.split_once('.').map_or("", |(_, name)| name);
    let texts = |text: &str| words(text).map(|word| word.text).collect::<Vec<_>>();
    let (title, name) = (texts(&document.title), texts(name));
    // A title starts with its verb, and a name starts or ends with it.
    let verbs: Vec<String> = title.first().into_iter().chain(name.iter().rev()).cloned().collect();
    let action = Action::done_by(&document.method, &verbs);
    let lists = action == Action::Read && (speaks_of_many(&title) || speaks_of_many(&name));
    let is_deprecated = [&document.title, &document.labels]
        .iter()
        .any(|text| words(text).any(|word| ["deprecated", "legacy"].contains(&word.text.as_str())));
    let flag = |is_set: bool, flag: u8| if is_set { flag } else { 0 };
    let flags = flag(lists, LISTS)
        | flag(document.is_listed, LISTED)
        | flag(is_deprecated, DEPRECATED)
        | flag(!document.use_cases.is_empty(), HAS_USE_CASES);
    let [low, high] = job.to_le_bytes();
    let [provider_low, provider_high] = provider.to_le_bytes();
    [low, high, action as u8, document.path.matches('{').count().min(9) as u8, flags, provider_low, provider_high]
}

/// Without a vocabulary, the cards have no titles.
pub fn write(documents: &[Document], vocabulary: Option<&Pieces>) -> Vec<u8> {
    let headlines: Vec<_> = documents.iter().map(headline).collect();
    let mut having: HashMap<&str, usize> = HashMap::new();
    for (_, stem) in headlines.iter().flatten() {
        having.entry(stem).and_modify(|count| *count = count.saturating_add(1)).or_insert(1);
    }
    let mut jobs: HashMap<&str, u16> = HashMap::new();
    let mut providers: HashMap<&str, u16> = HashMap::new();
    let mut bytes = Vec::new();
    for ((tool, document), headline) in (0..=Ordinal::MAX).zip(documents).zip(&headlines) {
        let provider = *providers.entry(&document.provider_name).or_insert(tool);
        let mut card = head(document, *jobs.entry(&document.job).or_insert(tool), provider).to_vec();
        for (word, stem) in headline {
            let pieces = vocabulary.map(|known| known.of_word(&word.text)).unwrap_or_default();
            let rarity = rarity(having.get(stem.as_str()).copied().unwrap_or(0), documents.len()) / pieces.len() as f32;
            for piece in pieces.into_iter().filter_map(|piece| u16::try_from(piece).ok()) {
                card.extend(piece.to_le_bytes());
                card.push((255.0 * rarity / RARITY_MAX).clamp(1.0, 255.0) as u8);
            }
        }
        card.resize(CARD_BYTES, 0);
        bytes.extend(card);
    }
    bytes
}
