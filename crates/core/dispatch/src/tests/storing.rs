//! A reply's way into a row or the bucket.

use futures::future::join_all;
use serde_json::json;
use toolbooth_platform::fair::Party;
use toolbooth_run::Body;
use toolbooth_wire::{Millis, limits::ROW_PAYLOAD_BYTES_MAX};

use super::{Bench, TIME_MS, in_brief, reply};
use crate::{Destination, Spool, Tidying};

const MIB: usize = 1024 * 1024;

/// Writes `bytes` in pieces, and rests for `stall_ms` halfway.
async fn spool(bench: &Bench, key: &str, bytes: &[u8], stall_ms: i64) -> Body {
    let tidying = Tidying::default();
    let mut spool = Spool::new(Destination {
        env: &bench.env,
        party: Party::of(key),
        key,
        deadline: Millis(120_000),
        tidying: &tidying,
    });
    let (first, second) = bytes.split_at(bytes.len() / 2);
    for (half, rest_ms) in [(first, stall_ms), (second, 0)] {
        for piece in half.chunks(30_000) {
            spool.write(piece).await.unwrap();
        }
        spool.wait_for(bench.env.sleep(rest_ms)).await.unwrap();
    }
    spool.finish(false).await.unwrap()
}

#[test]
fn whatever_their_sizes_and_stalls_replies_are_stored_whole_and_leave_no_pieces() {
    let sizes = [0, 10, ROW_PAYLOAD_BYTES_MAX, ROW_PAYLOAD_BYTES_MAX + 1, MIB, 5 * MIB, 5 * MIB + 1, 11 * MIB];
    for seed in 0..6 {
        let mut random = fastrand::Rng::with_seed(seed);
        let bench = Bench::new([]);
        bench.script.bucket.set((random.i64(0..50), false));
        let mut new_reply = |number: usize| {
            let size = random.choice(sizes).unwrap();
            let bytes = format!("{number} {:.997} ", "abcdefghij".repeat(100))
                .repeat(size.div_ceil(1_000))
                .into_bytes()[..size]
                .to_vec();
            (number.to_string(), bytes, random.choice([0, 0, 20_000]).unwrap())
        };
        let replies: Vec<_> = (0..6).map(&mut new_reply).collect();
        let bodies =
            bench.run(join_all(replies.iter().map(|(key, bytes, stall_ms)| spool(&bench, key, bytes, *stall_ms))));

        let mut blobs = bench.testbed.blobs().clone();
        for ((_, bytes, _), body) in replies.iter().zip(bodies) {
            assert_eq!(matches!(body, Body::Text(_)), bytes.len() <= ROW_PAYLOAD_BYTES_MAX);
            let stored = match body {
                Body::Text(text) => text.into_bytes(),
                Body::Blob(key) => blobs.remove(&key).unwrap(),
                Body::Dropped => panic!("it was dropped"),
            };
            assert!(stored == *bytes, "seed {seed}");
        }
        assert_eq!(blobs.keys().next(), None, "seed {seed}");
    }
}

#[test]
fn two_providers_that_stall_hold_up_no_other_large_reply() {
    let bench = Bench::new([]);
    let bytes = vec![b'x'; 6 * MIB];
    let prompt = async {
        bench.env.sleep(1).await;
        spool(&bench, "prompt", &bytes, 0).await;
        bench.env.now()
    };
    let stalled = join_all(["a", "b"].map(|key| spool(&bench, key, &bytes, 100_000)));
    assert!(bench.run(futures::future::join(stalled, prompt)).1 < Millis(5_000));
}

#[test]
fn time_that_runs_out_is_the_buckets_fault_only_if_the_bucket_was_slow_for_long() {
    let cases = [
        (0, (0, true), "NotStored"),
        (0, (2 * TIME_MS, false), "Stalled"),
        (TIME_MS - 1_000, (2 * TIME_MS, false), "Deadline"),
        (TIME_MS - 1_000, (500, false), "200"),
    ];
    for (delay_ms, bucket, expected) in cases {
        let bench = Bench::new([(delay_ms, reply(200, &[], &"x".repeat(20_000)))]);
        bench.script.bucket.set(bucket);
        assert_eq!(in_brief(&bench.run(bench.perform(bench.call(1, &json!({}))))), expected, "{delay_ms} {bucket:?}");
    }
}
