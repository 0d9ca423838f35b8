//! Sleepers that share their object's timers.

use futures::future::join_all;

use super::Bench;

#[test]
fn each_sleeper_wakes_at_its_own_time_whoever_it_shares_with() {
    let mut random = fastrand::Rng::with_seed(1);
    let bench = Bench::new([]);
    for env in [bench.env.clone().for_object(), bench.env.clone().for_request()] {
        let sleeper = async |[delay, length, patience]: [i64; 3]| {
            let start = env.now();
            env.sleep(delay).await;
            env.within(patience, env.sleep(length)).await;
            assert_eq!(env.now().since(start), delay + length.min(patience));
        };
        let plans = (0..500).map(|_| [(); 3].map(|()| random.i64(0..60_000) >> random.u8(..12)));
        bench.run(join_all(plans.map(sleeper)));
    }
}
