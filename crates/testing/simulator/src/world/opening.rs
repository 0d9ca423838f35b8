//! Deploys the gateway, and makes each account as its users would: by the API, GitHub and OAuth.

use std::rc::Rc;

use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use toolbooth_testbed::{TestRequest, Testbed};
use toolbooth_wire::account::{Budget, BudgetScope};

use super::{
    edge::{Answer, parameter, send},
    state::{Customer, World},
};
use crate::{
    CENT, Checked, Pico,
    acts::{APPS, Act, EXPIRING_KEY, KEYS, MEMBERS_KEYS, approval_mark},
    bank::{TOP_UP_CENTS, WEBHOOK_SECRET},
    client::{ADMIN_TOKEN, Client, Manner, ORIGIN, form, from_console, request},
    provider::SECRET,
    usd,
};

const WELCOME: Pico = 30 * CENT;
const REDIRECT: &str = "http://127.0.0.1/back";
const VERIFIER: &str = "a-verifier-of-at-least-forty-three-characters";

pub fn deploy(world: &Rc<World>) -> Rc<Testbed> {
    let mut state = world.state();
    let (retention_s, allowance, welcome) = (state.retention_ms / 1_000, usd(state.allowance), usd(WELCOME));
    let variables = [
        ("TOOLBOOTH_ADMIN_TOKEN", ADMIN_TOKEN),
        ("TOOLBOOTH_SEND_SLOTS", state.random.choice(["1", "6", "128", "128"]).unwrap()),
        ("TOOLBOOTH_RECEIPTS_KEPT", state.random.choice(["3", "20", "500000"]).unwrap()),
        ("TOOLBOOTH_RETENTION_SECONDS", &retention_s.to_string()),
        ("TOOLBOOTH_LOSS_ALLOWANCE_USD", &allowance.to_string()),
        ("TOOLBOOTH_WELCOME_CREDIT_USD", &welcome.to_string()),
        ("TOOLBOOTH_SIGN_UP", "open"),
        ("TOOLBOOTH_GITHUB_URL", "https://github.example"),
        ("TOOLBOOTH_GITHUB_CLIENT_ID", "id"),
        ("TOOLBOOTH_GITHUB_CLIENT_SECRET", "secret"),
        ("TOOLBOOTH_STRIPE_URL", "https://stripe.example"),
        ("TOOLBOOTH_STRIPE_KEY", "key"),
        ("TOOLBOOTH_STRIPE_WEBHOOK_SECRET", WEBHOOK_SECRET),
        ("TOOLBOOTH_X402_KEY", &format!("0x{}", "11".repeat(32))),
        ("TOOLBOOTH_X402_RPC_URL", "https://chain.example"),
        ("PROVIDER_KEY", SECRET),
        ("CLIENT_ID", "the-simulated-client"),
    ];
    let testbed = Testbed::new(world.scheduler.clone(), world.clone(), state.prices.catalog.clone(), &variables);
    world.testbed.get_or_init(|| Rc::downgrade(&testbed));
    state.edge = Some(if state.random.bool() { testbed.objects_isolate() } else { testbed.new_isolate() });
    testbed
}

pub async fn open_accounts(world: &Rc<World>) -> Checked {
    let count = world.state().random.usize(1..=3);
    for number in 0..count {
        let customer = open_account(world, number).await?;
        let mut state = world.state();
        state.storages[&customer.client.account_id].watch();
        state.accounts.insert(customer.client.account_id.clone(), customer);
    }
    Ok(())
}

pub async fn expect(world: &World, request: TestRequest) -> Checked<Answer> {
    let answer = send(world, request).await;
    require!(answer.status < 400, "a request that must work got {}: {}", answer.status, answer.body);
    Ok(answer)
}

fn text(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}

/// Returns the cookie of the account that the person is let into.
async fn sign_in(world: &World, github_number: usize) -> Checked<String> {
    let away = expect(world, request("", "GET", "/sign-in/github", &Value::Null)).await?;
    let back = format!(
        "/sign-in/github/callback?code={github_number}&state={}",
        parameter(&away.header("location", ""), "state")
    );
    Ok(expect(world, from_console(&away.cookie("attempt"), "GET", &back, &Value::Null)).await?.cookie("account"))
}

async fn open_account(world: &World, number: usize) -> Checked<Customer> {
    let mut random = world.state().random.fork();
    let mut customer = Customer { disturbed_at: world.now(), ..Customer::default() };
    let Customer { client, auditor, .. } = &mut customer;
    (auditor.percent, auditor.losses.allowance) = {
        let state = world.state();
        (state.percent, state.allowance)
    };
    auditor.losses.welcome = (random.u8(..3) == 0).then_some(WELCOME);
    let creating = match auditor.losses.welcome {
        Some(_) => from_console(&sign_in(world, 2 * number).await?, "GET", "/v1/whoami", &Value::Null),
        None => request(ADMIN_TOKEN, "POST", "/admin/v1/accounts", &json!({"name": "Simulated"})),
    };
    client.account_id = text(&expect(world, creating).await?.body["account_id"]);
    let account = format!("/admin/v1/accounts/{}", client.account_id);
    let operator = |path: &str, body: Value| request(ADMIN_TOKEN, "POST", &format!("{account}/{path}"), &body);

    let owner = json!({"name": "owner", "scopes": ["invoke", "read", "manage"]});
    client.owners_key = text(&expect(world, operator("keys", owner)).await?.body["key"]);
    let invitation = json!({"email": format!("{}@people.example", 2 * number + 1)});
    client.member_id = text(&expect(world, operator("members", invitation)).await?.body["member_id"]);
    client.members_cookie = sign_in(world, 2 * number + 1).await?;
    for name in KEYS {
        let expires_at = (name == EXPIRING_KEY).then(|| world.now().plus(random.i64(20_000..200_000)));
        expires_at.inspect(|end| auditor.switches.end_key(name, *end));
        let approval = json!({"above_usd": approval_mark((name, None)).map(usd)});
        let key = json!({"name": name, "scopes": ["invoke"], "expires_at": expires_at, "approval": approval});
        let making = match MEMBERS_KEYS.contains(&name) {
            true => from_console(&client.members_cookie, "POST", "/v1/keys", &key),
            false => operator("keys", key),
        };
        let made = expect(world, making).await?.body;
        client.ids.insert(name, text(&made["key_id"]));
        client.tokens.insert(name, text(&made["key"]));
    }

    let metadata = json!({"client_name": "Host", "redirect_uris": [REDIRECT]});
    client.client_id = text(&expect(world, request("", "POST", "/oauth/register", &metadata)).await?.body["client_id"]);
    for ((app, key), resource) in APPS.into_iter().zip(["/v1", "/mcp"]) {
        let budget = Budget { day_usd: Some(usd(random.i128(0..30 * CENT))), ..Budget::default() };
        connect(world, client, (app, key), resource, budget).await?;
        auditor.applied(&Act::SetBudget(BudgetScope::App, Some(app), budget), world.now());
        auditor.applied(&Act::Renew(app), world.now());
    }
    for act in [Act::Grant(true), Act::Credit("first".to_owned(), random.i128(1..100 * CENT))] {
        expect(world, client.request(&act, Manner { by_mcp: false, wait_s: None })).await?;
        auditor.applied(&act, world.now());
    }
    for _ in 0..random.usize(..3) {
        let top_up = json!({"amount_usd": usd(CENT * Pico::from(TOP_UP_CENTS))});
        expect(world, request(&client.tokens[KEYS[0]], "POST", "/v1/top-ups", &top_up)).await?;
    }
    Ok(customer)
}

async fn connect(
    world: &World,
    client: &mut Client,
    (app, key): (&'static str, &'static str),
    resource: &str,
    budget: Budget,
) -> Checked {
    let signing_in = from_console("", "POST", "/session", &json!({"credential": client.tokens[key]}));
    let cookie = expect(world, signing_in).await?.cookie("account");
    let challenge = BASE64_URL_SAFE_NO_PAD.encode(Sha256::digest(VERIFIER));
    let query = format!(
        "response_type=code&client_id={}&redirect_uri={REDIRECT}&code_challenge={challenge}&code_challenge_method=S256&resource={ORIGIN}{resource}",
        client.client_id
    );
    let approval = json!({"above_usd": approval_mark((key, Some(app))).map(usd)});
    let consent = json!({"query": query, "scopes": ["invoke"], "budget": budget, "approval": approval});
    let back = expect(world, from_console(&cookie, "POST", "/oauth/consent", &consent)).await?.body;
    let fields = [
        ("grant_type", "authorization_code"),
        ("code", &parameter(&text(&back["redirect_to"]), "code")),
        ("code_verifier", VERIFIER),
        ("redirect_uri", REDIRECT),
        ("client_id", &client.client_id),
    ];
    let tokens = expect(world, form("/oauth/token", &fields)).await?.body;
    client.tokens.insert(app, text(&tokens["access_token"]));
    client.refresh_tokens.insert(app, text(&tokens["refresh_token"]));
    let apps = expect(world, from_console(&cookie, "GET", "/v1/apps", &Value::Null)).await?.body;
    client.ids.insert(app, text(&apps["apps"][0]["app_id"]));
    Ok(())
}
