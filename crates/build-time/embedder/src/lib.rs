//! Runs the sentence transformer at build time, over each tool and each piece of its vocabulary, and keeps what it
//! has computed.

mod bert;
mod hub;
mod progress;

use std::{
    cell::OnceCell,
    collections::{BTreeMap, HashMap},
    fs::{self, File},
    io::Write,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use indicatif::ProgressBar;
use rayon::prelude::*;
use sha2::{Digest, Sha256};
use toolbooth_search::{
    pieces::{CONTINUES, Piece, Pieces},
    vector::{DIMENSIONS, Dense, Embedded, PACKED_BYTES, Packed, Passage, length},
};

pub use self::hub::{DEFAULT_MODEL, http};
use self::{bert::Bert, progress::progress_bar};

/// Part of the cache's key. Raise it when vectors are computed or packed differently.
const METHOD: u32 = 1;
const TEXT_PIECES_MAX: usize = 126;
const BATCH_PIECES: usize = 512;
/// Vectors are saved after this many texts, so that an interrupted build keeps most of its work.
const SAVED_TEXTS: usize = 2_000;
/// The word with this rank in the vocabulary counts half. Commoner ones count less.
const HALF_WEIGHT_RANK: f32 = 500.0;
const SINGLE_CHARACTER_WEIGHT: f32 = 0.2;
const KEY_BYTES: usize = 16;

/// In a model's folder: the vectors that were computed before it was shipped.
const PREPARED: &str = "vectors";
const RECORD_BYTES: usize = KEY_BYTES + PACKED_BYTES;

type Key = [u8; KEY_BYTES];

pub struct Embedder {
    folder: PathBuf,
    cache: PathBuf,
    vocabulary: String,
    pieces: Pieces,
    /// Loaded only when something is not in the cache.
    bert: OnceCell<Bert>,
    _lock: File,
}

fn key(text: &str) -> Key {
    *Sha256::digest(text).first_chunk().expect("a digest is longer than a key")
}

fn record(key: &Key, vector: &Packed) -> Vec<u8> {
    [&key[..], &vector.0].concat()
}

impl Embedder {
    /// `model` is a folder or a name on Hugging Face. Only one embedder uses `cache` at a time.
    pub fn open(model: &str, cache: &Path) -> Result<Self> {
        fs::create_dir_all(cache)?;
        let lock = File::create(cache.join("lock"))?;
        lock.lock()?;
        let folder = hub::locate(model, cache)?;
        let weights = fs::metadata(folder.join("model.safetensors"))?;
        let by_place = format!("{model} {} {:?}", weights.len(), weights.modified()?);
        // A prepared model stays the same when it is moved or shipped again.
        let name = fs::read_to_string(folder.join(PREPARED).join("digest")).unwrap_or(by_place);
        let identity = key(&format!("{METHOD} {name}"));
        let cache = cache.join(format!("vectors-{:x}", u128::from_le_bytes(identity)));
        fs::create_dir_all(&cache)?;
        let vocabulary = fs::read_to_string(folder.join("vocab.txt")).context("reading vocab.txt")?;
        let pieces = Pieces::new(vocabulary.lines()).context("reading vocab.txt")?;
        Ok(Self { folder, cache, vocabulary, pieces, bert: OnceCell::new(), _lock: lock })
    }

    pub fn embed(self, passages: &[Passage]) -> Result<Embedded> {
        let table = self.table()?;
        let texts: Vec<&String> = passages.iter().flat_map(Passage::parts).map(|(text, _)| text).collect();
        let mut vectors = self.texts(&texts)?.into_iter();
        let mixed = |passage: &Passage| {
            let mut sum = [0.0; DIMENSIONS];
            for ((_, share), vector) in passage.parts().zip(&mut vectors) {
                vector.unpack().times(share).add_to(&mut sum);
            }
            Packed::new(&sum, 1.0)
        };
        Ok(Embedded { table, tools: passages.iter().map(mixed).collect(), pieces: self.pieces })
    }

    /// Copies the model to `folder`, with the vectors of its vocabulary and of these passages, so that a build from
    /// there has to embed only what is new.
    pub fn prepare(&self, folder: &Path, passages: &[Passage]) -> Result<()> {
        let prepared = folder.join(PREPARED);
        fs::create_dir_all(&prepared)?;
        for file in hub::FILES {
            fs::copy(self.folder.join(file), folder.join(file))?;
        }
        let texts: Vec<&String> = passages.iter().flat_map(Passage::parts).map(|(text, _)| text).collect();
        let records = texts.iter().zip(self.texts(&texts)?).flat_map(|(text, vector)| record(&key(text), &vector));
        fs::write(prepared.join("tools"), records.collect::<Vec<u8>>())?;
        let table = self.table()?;
        fs::write(prepared.join("digest"), hex::encode(Sha256::digest(&table)))?;
        Ok(fs::write(prepared.join("table"), table)?)
    }

    /// For texts that are not worth keeping.
    pub fn uncached(&self, texts: &[String]) -> Result<Vec<Dense>> {
        self.encode(
            texts.iter().map(|text| self.pieces.of_text(text).take(TEXT_PIECES_MAX).collect()),
            &ProgressBar::hidden(),
        )
    }

    fn encode(&self, texts: impl Iterator<Item = Vec<Piece>>, bar: &ProgressBar) -> Result<Vec<Dense>> {
        if self.bert.get().is_none() {
            self.bert.set(Bert::load(&self.folder).with_context(|| format!("loading {}", self.folder.display()))?).ok();
        }
        let (start, end) =
            self.pieces.get("[CLS]").zip(self.pieces.get("[SEP]")).context("vocab.txt has no [CLS] or [SEP]")?;
        let mut by_length: BTreeMap<usize, Vec<(usize, Vec<Piece>)>> = BTreeMap::new();
        for (index, text) in texts.enumerate() {
            by_length.entry(text.len() + 2).or_default().push((index, [&[start], &text[..], &[end]].concat()));
        }
        let batches: Vec<_> =
            by_length.iter().flat_map(|(length, texts)| texts.chunks(BATCH_PIECES / length)).collect();
        let bert = self.bert.get().expect("it was just loaded");
        let encoded = batches.par_iter().map(|batch| {
            let vectors = bert.encode(&batch.iter().map(|(_, text)| &text[..]).collect::<Vec<_>>())?;
            bar.inc(batch.len() as u64);
            Ok(batch.iter().map(|(index, _)| *index).zip(vectors).collect::<Vec<_>>())
        });
        let in_order: BTreeMap<usize, Dense> = encoded.collect::<Result<Vec<_>>>()?.into_iter().flatten().collect();
        Ok(in_order.into_values().collect())
    }

    /// Each piece's vector on its own, less what all pieces share, and shorter for common words.
    fn table(&self) -> Result<Vec<u8>> {
        let file = self.cache.join("table");
        let known = fs::read(self.folder.join(PREPARED).join("table")).or_else(|_| fs::read(&file));
        if let Some(table) = known.ok().filter(|table| table.len() == self.vocabulary.lines().count() * PACKED_BYTES) {
            return Ok(table);
        }
        let letters = self.vocabulary.lines().map(|piece| piece.strip_prefix(CONTINUES).unwrap_or(piece));
        let used: Vec<(&str, Piece)> =
            letters.zip(0..).filter(|(text, _)| text.bytes().all(|byte| byte.is_ascii_alphanumeric())).collect();
        let bar = progress_bar(format!("Embedding the model's {} word pieces, once", used.len()), used.len() as u64);
        let mut vectors = self.encode(used.iter().map(|(_, piece)| vec![*piece]), &bar)?;
        let mut mean = [0f32; DIMENSIONS];
        for vector in &mut vectors {
            let length = length(vector);
            *vector = vector.map(|value| value / length);
            mean.iter_mut().zip(*vector).for_each(|(mean, value)| *mean += value / used.len() as f32);
        }
        let mut table = vec![Packed::ZERO.0; self.vocabulary.lines().count()];
        let mut rank = 0.0;
        for ((text, piece), vector) in used.into_iter().zip(vectors) {
            rank += f32::from(text.len() > 1);
            // The vocabulary lists single characters first, then the rest from the commonest down.
            let weight = if rank == 0.0 { SINGLE_CHARACTER_WEIGHT } else { rank / (rank + HALF_WEIGHT_RANK) };
            table[piece as usize] = Packed::new(&std::array::from_fn(|i| vector[i] - mean[i]), weight).0;
        }
        let table = table.into_flattened();
        fs::write(file, &table)?;
        Ok(table)
    }

    /// The cache is a list of records, each a text's key and its vector.
    pub fn texts(&self, texts: &[&String]) -> Result<Vec<Packed>> {
        let path = self.cache.join("tools");
        let stored = fs::read(&path).unwrap_or_default();
        let (records, torn) = stored.as_chunks::<RECORD_BYTES>();
        let prepared = fs::read(self.folder.join(PREPARED).join("tools")).unwrap_or_default();
        let records = prepared.as_chunks::<RECORD_BYTES>().0.iter().chain(records);
        let split = |record: &[u8]| Some((*record.first_chunk()?, Packed(*record.last_chunk()?)));
        let mut known: HashMap<Key, Packed> = records.filter_map(|record| split(record)).collect();
        let keys: Vec<Key> = texts.iter().map(|text| key(text)).collect();
        let missing: BTreeMap<&Key, &String> =
            keys.iter().zip(texts.iter().copied()).filter(|(key, _)| !known.contains_key(*key)).collect();
        if !missing.is_empty() {
            let bar =
                progress_bar(format!("Embedding {} of {} texts", missing.len(), texts.len()), missing.len() as u64);
            let mut file = File::options().create(true).append(true).open(&path)?;
            file.set_len((stored.len() - torn.len()) as u64)?;
            for part in missing.into_iter().collect::<Vec<_>>().chunks(SAVED_TEXTS) {
                let vectors = self.encode(
                    part.iter().map(|(_, text)| self.pieces.of_text(text).take(TEXT_PIECES_MAX).collect()),
                    &bar,
                )?;
                for ((key, _), vector) in part.iter().zip(vectors) {
                    let packed = Packed::new(&vector, 1.0);
                    file.write_all(&record(key, &packed))?;
                    known.insert(**key, packed);
                }
            }
        }
        Ok(keys.iter().map(|key| known[key]).collect())
    }
}
