//! Monthly statements.

use serde_json::{Value, json};
use toolbooth_tests::{Reply, Script, Setup, assert_has};
use toolbooth_wire::DAY_MS;

#[tokio::test]
async fn each_month_opens_where_the_last_closed_and_its_lines_add_up() {
    let gateway = Setup::new("statements").clock_at("2027-01-30T12:00:00Z".parse().unwrap()).start();
    let (account, input) = (gateway.account("1").await, Script::new([Reply::ok()]).input());
    let run = account.invoke("mock.seven", input.clone()).await.ok();
    gateway.move_clock(3 * DAY_MS).await;
    for tool_id in ["mock.flat", "mock.seven", "mock.flat"] {
        account.invoke(tool_id, input.clone()).await.ok();
    }
    let refund = json!({"amount_usd": "0.005", "reference": "r"});
    account.admin("POST", &format!("/runs/{}/refunds", run.str("/run_id")), refund).await.ok();
    let adjustment = json!({"amount_usd": "-2", "reason": "<script>alert(1)</script>", "reference": "=1+1"});
    account.admin("POST", "/adjustments", adjustment).await.ok();

    let of = async |month: &str| account.get(&format!("/v1/statements/{month}")).await;
    assert_has!(of("2026-12").await.ok(), {"opening_usd": "0", "lines": [], "closing_usd": "0"});
    assert_has!(of("2027-1").await.ok(), {
        "month": "2027-01", "is_final": true, "opening_usd": "0", "closing_usd": "0.93",
        "lines": [{"kind": "credit", "amount_usd": "1"}, {"tool_id": "mock.seven", "amount_usd": "-0.07"}],
    });
    assert_has!(of("2027-03").await.ok(), {"opening_usd": "-1.155", "lines": [], "closing_usd": "-1.155"});
    assert_eq!(account.get("/v1/wallet").await["debt_usd"], "1.155");
    for month in ["2027-13", "02-2027", "2027-02-01", "february"] {
        of(month).await.refused(400, "INVALID_REQUEST");
    }

    let csv = account.run("toolbooth", &["statement", "2027-02", "--csv"]).await.ok().out;
    let rows = [
        "date,kind,description,reference,entries,amount_usd",
        ",opening,Opening balance,,,0.93",
        "2027-02-02,debit,Adjustment: <script>alert(1)</script>,'=1+1,1,-2",
        ",charge,Calls of mock.flat,,2,-0.02",
        ",charge,Calls of mock.seven,,1,-0.07",
        ",refund,Refunds of mock.seven,,1,0.005",
        ",closing,Closing balance,,,-1.155",
    ];
    assert_eq!(csv.lines().collect::<Vec<_>>(), rows);
    let page = account.admin("GET", "/statements/2027-02?format=html", Value::Null).await.ok().text();
    assert!(page.contains("&lt;script&gt;") && !page.contains("<script") && page.contains("−$1.155"), "{page}");
}
