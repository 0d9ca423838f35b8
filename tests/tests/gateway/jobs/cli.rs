//! `toolbooth batch`, for a job.

use serde_json::json;
use toolbooth_tests::{
    process::{scratch, text},
    unique,
};

use super::{account, replying};

const JOB: &str = "max_total_usd: 0.50
data: leads.csv
steps:
  - id: found
    tool_id: mock.per_result
    input: {tag: TAG}
    for_each: data
    bind: {/limit: item.seats, /data: item.first_name}
output: 'found[].{name: item.first_name, phone: item.phone, email: output.results[0]}'
";

#[tokio::test]
async fn a_job_runs_from_a_file_with_a_table_as_its_data() {
    let (account, script) = (account().await, replying(json!({"results": ["a@example.com"]})));
    let folder = scratch(&format!("job-{}", unique()));
    let [job, leads, other, rows] = ["job.yaml", "leads.csv", "other.csv", "rows.jsonl"].map(|name| folder.join(name));
    std::fs::write(&job, JOB.replace("TAG", &script.tag)).unwrap();
    std::fs::write(&leads, "\u{feff}March\r\nFirst Name;Seats;Phone\r\nAnn;2;+4915550101\r\n;;\r\nBob;;\r\n").unwrap();
    let batch = async |flags: &[&str]| account.run("toolbooth", &[&["batch", text(&job)], flags].concat()).await;

    let done = batch(&[]).await.ok();
    assert_eq!(done.out, "name,phone,email\r\nAnn,'+4915550101,a@example.com\r\nBob,,a@example.com\r\n");
    assert!(done.err.contains("found is COMPLETED: 2 completed"), "{}", done.err);
    let mut limits: Vec<_> = script.seen().iter().map(|seen| seen.json()["limit"].as_u64()).collect();
    limits.sort();
    assert_eq!(limits, [Some(2), Some(5)]);

    std::fs::write(&other, "first_name,seats\nEve,1\n\nMax,900\n").unwrap();
    let refused = batch(&["--data", text(&other)]).await;
    assert!(refused.err.contains("Line 4: "), "{}", refused.err);
    assert!(batch(&["--output", text(&leads)]).await.err.contains("would be lost"));
    let id = done.err.split_whitespace().find(|word| word.starts_with("bat_")).unwrap();
    batch(&["--resume", id, "--max-total-usd", "0", "--output", text(&rows)]).await.ok();
    assert!(
        std::fs::read_to_string(&rows)
            .unwrap()
            .starts_with(r#"{"name":"Ann","phone":"+4915550101","email":"a@example.com"}"#)
    );
    assert!(account.run("toolbooth", &["batches", "get", id]).await.ok().out.contains(r#""name": "Bob""#));
    assert_eq!(script.seen().len(), 2);
    std::fs::remove_dir_all(folder).unwrap();
}
