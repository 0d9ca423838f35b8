//! Compresses a large catalog's records, each on its own, against a dictionary that they share.

use rayon::prelude::*;

/// Below this the bundle fits easily, and plain records are quicker to build and to read.
const PLAIN_BYTES_MAX: usize = 28 * 1024 * 1024;
/// The reader copies it for each record.
const DICTIONARY_BYTES: usize = 64 * 1024;
const SAMPLES: usize = 5_000;
const LEVEL: i32 = 11;

/// Returns the dictionary, which is empty if the records are left as they are.
pub fn compress(records: Vec<Vec<u8>>) -> (Vec<u8>, Vec<Vec<u8>>) {
    if records.iter().map(Vec::len).sum::<usize>() <= PLAIN_BYTES_MAX {
        return (Vec::new(), records);
    }
    let compressed = || {
        let samples: Vec<&[u8]> = records
            .iter()
            .step_by(records.len().div_ceil(SAMPLES))
            .map(|record| &record[..record.len().min(8 * 1024)])
            .collect();
        let dictionary = zstd::dict::from_samples(&samples, DICTIONARY_BYTES).ok()?;
        let prepared = zstd::dict::EncoderDictionary::copy(&dictionary, LEVEL);
        let start = || zstd::bulk::Compressor::with_prepared_dictionary(&prepared).ok();
        let frames =
            records.par_iter().map_init(start, |compressor, record| compressor.as_mut()?.compress(record).ok());
        Some((dictionary, frames.collect::<Option<_>>()?))
    };
    // Training fails when there are only a few records, however large.
    compressed().unwrap_or((Vec::new(), records))
}
