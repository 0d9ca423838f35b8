//! Promotions, schedules and media prices.

use serde_json::json;
use toolbooth_tests::{
    Reply, Script, Setup, assert_has,
    catalog::{flat, merged},
    gateway::account,
    now,
};
use toolbooth_wire::DAY_MS;

use crate::discovery::SHIPPED;

#[tokio::test]
async fn a_counted_promotion_runs_out_for_each_account_even_in_a_race() {
    let (account, other, script) = (account("1").await, account("0").await, Script::new([Reply::ok().after_ms(200)]));
    assert_has!(account.get("/v1/tools/mock.promoted").await["pricing"], {
        "free": false, "max_per_call_usd": "0.01", "promotion": {"promotion_id": "launch", "per_account_daily_calls": 2},
    });
    let runs = futures::future::join_all((0..6).map(|_| account.invoke("mock.promoted", script.input()))).await;
    assert_eq!(runs.iter().filter(|run| run.ending() == ("COMPLETED", "free_promotion", "0")).count(), 2);
    assert_eq!(account.wallet().await, ["0.96", "0"]);
    assert_has!(other.invoke("mock.promoted", script.input()).await["billing"], {
        "promotion_id": "launch", "price_multiplier": "0", "base_charge_usd": "0.01", "customer_charge_usd": "0",
    });
}

#[tokio::test]
async fn a_scheduled_price_takes_effect_with_no_deploy() {
    let change = now().plus(DAY_MS);
    let mut setup = Setup::new("scheduled").probed();
    setup
        .sources
        .tool("mock.flat", json!({"pricing": [flat("0.01"), merged(flat("0.03"), json!({"effective_from": change}))]}));
    let gateway = setup.start();
    let (account, script) = (gateway.account("1").await, Script::new([Reply::ok()]));
    let pricing = async || account.get("/v1/tools/mock.flat").await["pricing"].clone();
    assert_has!(pricing().await, {"unit_price_usd": "0.01", "effective_to": change});
    let call = account.call("mock.flat", script.input()).await;
    gateway.move_clock(DAY_MS).await;
    assert_has!(pricing().await, {"unit_price_usd": "0.03", "effective_from": change});
    account.invoke_as("k", &call).await.refused(409, "PRICING_CHANGED");
    assert_eq!(account.invoke("mock.flat", script.input()).await.ending(), ("COMPLETED", "charged", "0.03"));
}

#[tokio::test]
async fn an_image_is_priced_by_tier_and_discounted_by_the_pixels_delivered() {
    let account = SHIPPED.account("1").await;
    assert_has!(account.get("/v1/tools/sandbox.image").await["pricing"], {
        "image_pricing": {"rates": [{"label": "low", "usd_per_image": "0.01"}, {"label": "high", "usd_per_image": "0.04"}]},
        "image_sample": {"width": 2048, "height": 1024, "usage": "1", "usd": "0.01"},
        "image_offer": {"percent_off": 25, "min_delivered_pixels": 2_000_000, "ends_at": "2100-01-01T00:00:00.000Z", "sample_usd": "0.0075"},
        "summary": "$0.01 to $0.04 per image by /quality",
        "maximum_rule": "A call holds the price of 1 image, and never more than $0.04.",
    });
    for (height, charge) in [(999, "0.04"), (1_000, "0.03")] {
        let run = account
            .invoke("sandbox.image", json!({"prompt": "p", "quality": "high", "width": 2_000, "height": height}))
            .await;
        assert_has!(run["billing"], {"reserved_usd": "0.04", "customer_charge_usd": charge, "reason": "charged"});
    }
}

#[tokio::test]
async fn a_video_is_priced_by_the_second_or_by_the_clip() {
    let by_second = SHIPPED.anonymous().get("/v1/tools/sandbox.video").await;
    assert_has!(by_second["pricing"]["video_pricing"], {
        "unit": "second", "sample_seconds": 5, "sample_usd": "0.05", "rates": [{"label": "standard", "usd_per_second": "0.01"}],
    });
    let account = account("1").await;
    assert_has!(account.get("/v1/tools/mock.clip").await["pricing"]["video_pricing"], {
        "unit": "clip", "sample_seconds": 6, "sample_usd": "0.2", "reference_billing": "Reference footage is free.",
        "rates": [{"usd_per_second": "0.033333333333", "usd_per_clip": "0.2"}],
    });
    assert_eq!(
        account.invoke("mock.clip", Script::new([Reply::ok()]).input()).await.ending(),
        ("COMPLETED", "charged", "0.2")
    );
}
