//! Catalog sources, and what an import remembers.

use serde_json::{Value, json};
use toolbooth_tests::{Client, Runner, Setup, catalog::Sources, workshop::Workshop};

use super::Release;

/// Both versions of every tool, by its id.
pub async fn versions(client: &Client) -> Value {
    let mut versions = json!({});
    for id in client.get("/v1/catalog?limit=5000").await.ok().each("/tools", "tool_id") {
        let contract = client.get(&format!("/v1/tools/{id}")).await.ok();
        versions[id] = json!([contract["pricing"]["pricing_version"], contract["tool_version"]]);
    }
    versions
}

pub fn setup(name: &str, sources: Sources) -> Setup {
    Setup { sources, ..Setup::new(name) }.run_by(Runner::Development).env("TOOLBOOTH_KEYWORDS_ONLY", "1")
}

pub fn imported_document(summary: &str) -> Value {
    let limit = json!({"name": "limit", "in": "query", "schema": {"type": "integer", "default": 20}});
    json!({
        "openapi": "3.0.3",
        "info": {"title": "Roads", "version": "1"},
        "servers": [{"url": "https://roads.example"}],
        "paths": {"/roads": {"get": {"operationId": "listRoads", "summary": summary, "parameters": [limit]}}},
    })
}

fn recorded_sources(release: &Release) -> Sources {
    Sources(serde_json::from_value(release.json("sources.json")).unwrap())
}

#[tokio::test]
async fn unchanged_sources_keep_their_versions() {
    for release in Release::all() {
        // A scheduled price or a promotion would otherwise change a version one day.
        let recorded_at = serde_json::from_value(release.json("facts.json")["recorded_at"].clone()).unwrap();
        let gateway = setup("released-sources", recorded_sources(&release)).clock_at(recorded_at).start();
        assert_eq!(versions(&gateway.anonymous()).await, release.json("versions.json"));
    }
}

#[tokio::test]
async fn a_new_import_keeps_the_edits_made_after_a_released_one() {
    for release in Release::all() {
        let workshop = Workshop::new("released-import");
        recorded_sources(&release).write(&workshop.catalog);
        let send_defaults = workshop.source("p/list_roads.yaml")["send_defaults"].clone();
        workshop.edit("p/list_roads.yaml", |text| text + "pricing: free\n");
        workshop.import(imported_document("List every road"), &[]).await.ok();
        let tool = workshop.source("p/list_roads.yaml");
        assert_eq!([&tool["title"], &tool["pricing"]], ["List every road", "free"]);
        assert_eq!(tool["send_defaults"], send_defaults, "the tool would send other defaults");
    }
}
