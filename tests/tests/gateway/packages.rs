//! The CLI and the clients as users install them, outside the checkout.

use serde_json::json;
use toolbooth_tests::{
    Account, Client, Gateway, Reply, Script, assert_has,
    gateway::account,
    process::{finished, root},
};

/// The working tree, so that what is tested is not only what is committed.
const COMMIT_SOURCE: &str = r#"
git init -q source
git -C "$CHECKOUT" ls-files -co --exclude-standard | tar -C "$CHECKOUT" -cf - -T - | tar -C source -xf -
git -C source add -A
git -C source -c user.name=test -c user.email=test@example.com commit -qm test"#;

async fn shell(client: &Client, script: &str) -> toolbooth_tests::process::Finished {
    let folder = tempfile::tempdir().unwrap();
    let mut command = client.command("sh", &["-ec", script]);
    command.current_dir(folder.path()).env("CHECKOUT", root());
    finished(command).await.ok()
}

async fn asking_key(account: &Account) -> String {
    account.agent(json!({"approval": {"writes": true}})).await.0.token
}

#[tokio::test]
async fn the_cli_installs_from_git_and_from_its_package() {
    let (account, input) = (account("1").await, Script::new([Reply::ok()]).input());
    let script = format!(
        r#"
        export CARGO_TARGET_DIR="$CHECKOUT/target/install"
        # Unoptimized, and alike for both, so that they share their compiled dependencies.
        export CARGO_PROFILE_RELEASE_OPT_LEVEL=0 CARGO_PROFILE_RELEASE_LTO=off CARGO_PROFILE_RELEASE_CODEGEN_UNITS=1
        {COMMIT_SOURCE}
cargo install -q --locked --root from-git --git "file://$PWD/source" toolbooth-cli
        rm -rf "$CARGO_TARGET_DIR/package"
        cargo package -q --no-verify --manifest-path source/Cargo.toml -p toolbooth-cli
        tar -xf "$CARGO_TARGET_DIR"/package/toolbooth-cli-*.crate
        cargo install -q --locked --root from-package --path toolbooth-cli-*
        from-git/bin/toolbooth invoke mock.seven --input '{input}'
        from-package/bin/toolbooth invoke mock.seven --input '{input}'
    "#
    );
    shell(&account, &script).await;
    assert_eq!(account.wallet().await, ["0.86", "0"]);
}

#[tokio::test]
async fn the_client_installs_from_its_tarball_and_retries_without_paying_twice() {
    let (account, flat) = (account("1").await, Script::new([Reply::ok()]));
    let task = Script::task(&[r#"{"status":"running"}"#, r#"{"status":"done","units":2}"#]);
    let script = format!(
        r#"
        npm pack --silent "$CHECKOUT/clients/typescript"
        echo '{{"type": "module"}}' > package.json
        npm install --silent --offline ./toolbooth-*.tgz
        cp "$CHECKOUT/tests/node/client.js" .
        node client.js '{}' '{}' '{}'
    "#,
        flat.input(),
        task.input(),
        asking_key(&account).await
    );
    assert_has!(shell(&account, &script).await.json(), {
        "price": "0.07",
        "retried": {"status": "COMPLETED", "replayed": true},
        "waited": {"status": "COMPLETED", "billing": {"customer_charge_usd": "0.02", "charge_is_new": true}},
        "blocked": {"status": "BLOCKED"},
        "refused": "INPUT_INVALID",
        "batch": {"total_charge_usd": "0.04", "calls": [{"output": {"units": 2}}, {"status": "COMPLETED"}]},
        "waterfall": {"status": "COMPLETED", "success_index": 1},
        "job": r#"[{"n":9223372036854775808,"status":"COMPLETED"}]"#,
        "ceiling": {"maximum_usd": "0"},
        "capped": {"standings": [{"remaining_usd": "0.5"}]},
        "approval": {"status": "denied", "reason": "No."},
        "quoted": {"maximum_usd": "0.07"},
        "stopped": {"status": "COMPLETED"},
        "whole": r#"{"status":"done","units":2}"#,
        "part": {"value": {"units": 2}},
        "retrieved": [{"name": "mock.seven"}],
    });
    assert_eq!(json!([flat.seen().len(), account.wallet().await]), json!([1, ["0.87", "0"]]));
}

#[tokio::test]
async fn the_clients_types_are_those_of_the_openapi_document() {
    let script = r#"node "$CHECKOUT/clients/typescript/generate.js" "$TOOLBOOTH_URL" schema.ts; diff schema.ts "$CHECKOUT/clients/typescript/src/schema.ts""#;
    assert_eq!(shell(&Gateway::shared().anonymous(), script).await.out, "");
}

#[tokio::test]
async fn the_typescript_client_installs_from_git() {
    let script = format!(
        r#"{COMMIT_SOURCE}
        echo '{{"type": "module"}}' > package.json
        npm install --silent --prefer-offline "git+file://$PWD/source"
        node -e 'import("toolbooth").then(async (t) => console.log((await new t.Toolbooth().describe("mock.flat")).tool_id))'
        "#
    );
    assert_eq!(shell(&Gateway::shared().anonymous(), &script).await.out.trim(), "mock.flat");
}

#[tokio::test]
async fn the_python_client_installs_from_its_wheel_and_from_git_and_retries_without_paying_twice() {
    let sources = [
        r#"$pip wheel -q --no-deps --no-build-isolation source/clients/python; from=$(echo toolbooth-*.whl)"#,
        r#"from="git+file://$PWD/source#subdirectory=clients/python""#,
    ];
    for source in sources {
        let (account, flat) = (account("1").await, Script::new([Reply::ok()]));
        let task = Script::task(&[r#"{"status":"running"}"#, r#"{"status":"done","units":2}"#]);
        let script = format!(
            r#"{COMMIT_SOURCE}
            python="$CHECKOUT/.toolbooth/frameworks/bin/python"
            pip="$python -m pip"
            {source}
            $pip install -q --no-deps --no-build-isolation --target installed "$from"
            PYTHONPATH=installed $python "$CHECKOUT/tests/python/client.py" '{}' '{}' '{}'
            "#,
            flat.input(),
            task.input(),
            asking_key(&account).await
        );
        assert_has!(shell(&account, &script).await.json(), {
            "retried": {"status": "COMPLETED", "replayed": true},
            "waited": {"output": {"units": 2}, "billing": {"customer_charge_usd": "0.02", "charge_is_new": true}},
            "blocked": {"status": "BLOCKED"},
            "refused": "INPUT_INVALID",
            "batch": {"total_charge_usd": "0.04", "calls": [{"output": {"units": 2}}, {"status": "COMPLETED"}]},
            "waterfall": {"status": "COMPLETED", "success_index": 1},
            "job": r#"[{"n":9223372036854775808,"status":"COMPLETED"}]"#,
            "ceiling": {"maximum_usd": "0"},
            "capped": {"standings": [{"remaining_usd": "0.5"}]},
            "approval": {"status": "denied", "reason": "No."},
            "quoted": {"maximum_usd": "0.07"},
            "stopped": {"status": "COMPLETED"},
            "whole": r#"{"ok":true}"#,
            "part": {"value": true},
            "by_agent": {"status": "COMPLETED", "charge_usd": "0.07", "output": {"ok": true}},
        });
        assert_eq!(json!([flat.seen().len(), account.wallet().await]), json!([2, ["0.8", "0"]]));
    }
}

/// The event's type, once the official library has checked its signature.
pub async fn verified_type(client: &Client, secret: &str, seen: &toolbooth_tests::provider::Seen) -> String {
    const VERIFY: &str = "import json, sys, standardwebhooks as s; print(s.Webhook(sys.argv[1]).verify(sys.argv[2], json.loads(sys.argv[3]))['type'])";
    assert_eq!(seen.headers["webhook-signature"].to_str().unwrap().split(' ').count(), 1);
    let headers: serde_json::Value =
        seen.headers.iter().map(|(name, value)| (name.as_str(), value.to_str().unwrap())).collect();
    let arguments = ["-c", VERIFY, secret, std::str::from_utf8(&seen.body).unwrap(), &headers.to_string()];
    let python = root().join(".toolbooth/frameworks/bin/python");
    finished(client.command(python, &arguments)).await.ok().out.trim().to_owned()
}

#[tokio::test]
async fn the_official_library_verifies_a_webhook_however_its_secret_is_written() {
    for (name, secret) in [("hook-unpadded", "whsec_c2VjcmV0LWtleQ"), ("hook-bare", "c2VjcmV0LWtleQ==")] {
        let hook = Script::new([Reply::ok()]);
        let url = format!("{}/{}", *toolbooth_tests::provider::URL, hook.tag);
        let gateway = toolbooth_tests::Setup::new(name)
            .env("TOOLBOOTH_WEBHOOK_URL", &url)
            .env("TOOLBOOTH_WEBHOOK_SECRET", secret)
            .start();
        let account = gateway.account("1").await;
        account.invoke("mock.flat", Script::new([Reply::ok()]).input()).await.ok();
        hook.until_seen("", 1).await;
        assert_eq!(verified_type(&account, secret, &hook.seen()[0]).await, "balance.low");
    }
}

#[tokio::test]
async fn both_clients_give_back_every_number_as_it_came_and_can_send_it_again() {
    const NUMBERS: &str = r#"{"id":1234567890123456789,"wei":0.123456789012345678901,"far":-1E+400,"n":7,"half":0.5,"text":"\"1234567890123456789"}"#;
    let mut setup = toolbooth_tests::Setup::new("numbers");
    setup.sources.tool("mock.any", json!({"input_schema": {"properties": {"value": {"type": "object"}}}}));
    let gateway = setup.start();
    let account = gateway.account("1").await;
    let programs = [
        (
            r#"npm pack --silent "$CHECKOUT/clients/typescript" > /dev/null
            npm install --silent --offline ./toolbooth-*.tgz
            node --input-type=module -e 'const client = new (await import("toolbooth")).Toolbooth();
                const { output } = await client.invoke({ tool_id: "mock.any", input: { tag: "TAG" } });
                await client.invoke({ tool_id: "mock.any", input: { tag: "TAG", value: output } });
                console.log(Object.values(output).map((value) => value.constructor.name).join(" "));'"#,
            "BigInt ExactNumber ExactNumber Number Number String",
        ),
        (
            r#"PYTHONDONTWRITEBYTECODE=1 PYTHONPATH="$CHECKOUT/clients/python" "$CHECKOUT/.toolbooth/frameworks/bin/python" -c 'import toolbooth
client = toolbooth.Toolbooth()
output = client.invoke("mock.any", {"tag": "TAG"})["output"]
client.invoke("mock.any", {"tag": "TAG", "value": output})
print(*(type(value).__name__ for value in output.values()))'"#,
            "int Decimal Decimal int float str",
        ),
    ];
    for (program, types) in programs {
        let script = Script::new([Reply::json(NUMBERS)]);
        assert_eq!(shell(&account, &program.replace("TAG", &script.tag)).await.out.trim(), types);
        assert_eq!(script.seen()[1].json()["value"], NUMBERS.parse::<serde_json::Value>().unwrap());
    }
}
