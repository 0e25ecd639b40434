use serde_json::json;

use super::*;

fn located(kind: &str, settings: Value, variables: &[(&str, &str)]) -> Locating {
    let env = |name: &str| variables.iter().find(|(known, _)| *known == name).map(|(_, value)| value.to_string());
    locating(kind, settings.as_object().unwrap(), &env)
}

#[test]
fn spellings_of_one_state_are_equal() {
    let cases = [
        ("local", json!({}), json!({"path": "./terraform.tfstate", "workspace_dir": null})),
        ("s3", json!({"region": "eu-west-1", "profile": "me"}), json!({"max_retries": 9, "secret_key": "x"})),
        ("s3", json!({"endpoint": "MinIO.test"}), json!({"endpoints": {"s3": "https://minio.test:443/", "sts": "x"}})),
        ("s3", json!({"endpoints": "{ s3 = \"http://a\" }"}), json!({"endpoints": [{"s3": "http://a:80"}]})),
        ("s3", json!({"endpoint": "s3.eu-west-1.amazonaws.com"}), json!({"workspace_key_prefix": "env:"})),
        ("http", json!({"address": "https://a/s?x=1&y=2"}), json!({"address": "HTTPS://me:pw@A/s/?y=2&x=1#top"})),
        ("http", json!({"username": "a", "lock_address": "https://a"}), json!({"username": "b", "address": ""})),
        ("pg", json!({"conn_str": "postgres://a:b@localhost/x"}), json!({"conn_str": "dbname = 'x' user=c"})),
        ("consul", json!({"address": "http://localhost:8500"}), json!({"gzip": true})),
        ("azurerm", json!({"resource_group_name": "a"}), json!({"environment": "Public"})),
        ("gcs", json!({"prefix": "/a/b/"}), json!({"prefix": "a/b"})),
        ("cloud", json!({"workspaces": {"tags": ["a"], "project": "p"}}), json!({"hostname": "app.terraform.io"})),
        ("new", json!({"port": 1, "token": "a", "x": null}), json!({"port": "1", "auth": {"password": "b"}})),
    ];
    for (kind, one, other) in cases {
        assert_eq!(located(kind, one, &[]), located(kind, other, &[]), "{kind}");
    }
}

#[test]
fn different_states_differ_in_the_setting_that_parts_them() {
    let cases = [
        ("s3", "key", "a", "A"),
        ("s3", "region", "us-east-1", "us-gov-east-1"),
        ("s3", "workspace_key_prefix", "env:", ""),
        ("s3", "endpoints.s3", "http://a:1", "http://a:2"),
        ("http", "address", "https://a/s?name=dev", "https://a/s?name=prod"),
        ("http", "address", "https://a/dev@1", "https://a/prod@1"),
        ("pg", "conn_str", "user=dev", "user=prod"),
        ("pg", "schema_name", "a", ""),
        ("consul", "datacenter", "a", "b"),
        ("kubernetes", "secret_suffix", "a", "b"),
        ("oci", "region", "a", "b"),
        ("remote", "workspaces.prefix", "a-", "b-"),
        ("new", "anything", "a", "b"),
    ];
    for (kind, name, one, other) in cases {
        let [one, other] = [one, other].map(|value| located(kind, json!({name: value}), &[]));
        assert_ne!(one.get(name), other.get(name), "{kind} {name}");
    }
}

#[test]
fn a_setting_beats_its_alias_and_then_its_variables_in_order() {
    let variables = [("AWS_ENDPOINT_URL_S3", "c"), ("AWS_S3_ENDPOINT", "d"), ("AWS_ENDPOINT_URL", "e")];
    let endpoint = |settings, variables| located("s3", settings, variables)["endpoints.s3"].clone();
    assert_eq!(endpoint(json!({"endpoints": {"s3": "a"}, "endpoint": "b"}), &variables), "a");
    assert_eq!(endpoint(json!({"endpoints": {"s3": null}, "endpoint": "b"}), &variables), "b");
    assert_eq!(endpoint(json!({"endpoint": ""}), &variables), "c");
    assert_eq!(endpoint(json!({}), &variables[1..]), "d");
    assert_eq!(endpoint(json!({}), &[("AWS_S3_ENDPOINT", ""), ("AWS_ENDPOINT_URL", "e")]), "e");
    assert_eq!(
        located("kubernetes", json!({"config_paths": ["a", "b"]}), &[]),
        located("kubernetes", json!({}), &[("KUBE_CONFIG_PATHS", "a:b")])
    );
}

#[test]
fn a_connection_string_is_reduced_to_its_database() {
    let variables = [("PGHOST", "env"), ("PGPORT", "7"), ("PGUSER", "me"), ("PGPASSWORD", "hunter2")];
    let cases = [
        ("", "env:7/me"),
        ("postgresql://u:hunter2@DB.test:6/a%20b?sslmode=disable&password=hunter2", "db.test:6/a b"),
        ("postgres://u:hun/ter@2@db/x", "db:7/x"),
        ("postgres://u@[::1]", "[::1]:7/u"),
        ("postgres:///x?host=%2Frun%2FPg&port=8", "/run/Pg:8/x"),
        (r"password='a\' host=hunter2 ://' dbname=x", "env:7/x"),
        (r"host = db password=a\ port=2", "db:7/me"),
    ];
    for (connection, database) in cases {
        assert_eq!(located("pg", json!({"conn_str": connection}), &variables)["conn_str"], database);
    }
    assert_eq!(located("pg", json!({}), &[("PG_CONN_STR", "dbname=x")])["conn_str"], "127.0.0.1:5432/x");
}

#[test]
fn a_url_keeps_no_credential() {
    for address in [
        "https://me:hunter2@a/s",
        "https://hunter2@a/s",
        "https://me:hun#ter/2@a/s",
        "https://a/s?private_token=hunter2&API-Key=hunter2",
        "https://a/s?sv=1&se=2027&sig=hunter2",
        "https://a/s?X-Amz-Signature=hunter2&X-Amz-Date=1",
    ] {
        assert_eq!(located("http", json!({}), &[("TF_HTTP_ADDRESS", address)])["address"], "https://a/s");
        assert_eq!(located("new", json!({"url": address}), &[])["url"], "https://a/s");
    }
}

#[test]
fn a_random_value_in_a_query_is_hidden_and_still_tells_states_apart() {
    let address = |value: &str| format!("https://a/s?key={value}");
    let shown = |value: &str| located("http", json!({"address": address(value)}), &[])["address"].clone();
    let random = ["9f86d081884c7d659a2feaa0c55ad015", "Qm7x-Lw2VtR_p9ZkHs4B", "550e8400-e29b-41d4-a716-446655440000"];
    for value in random {
        assert!(!shown(value).contains(&value[..8]), "{}", shown(value));
        assert_ne!(shown(value), shown(&format!("{value}0")));
        assert!(credentials_in_url(&address(value)).contains(&value.into()));
    }
    // Saved plans hold this spelling.
    assert_eq!(shown(random[0]), "https://a/s?key=digest-b8339ba599bf9a10");
    for name in ["a1b2c3", "prod-k8s-eu-west-1-network", "teams%2Fweb%2Fprod%2Fnet.tfstate", "MyShopProduction2027"] {
        assert_eq!(shown(name), address(name));
        assert!(credentials_in_url(&address(name)).is_empty());
    }
}

#[test]
fn each_backend_is_described_by_where_its_state_is() {
    let settings = json!({
        "bucket": "b", "key": "k", "address": "http://h:1", "conn_str": "host=h dbname=d", "path": "p", "namespace": "n",
        "storage_account_name": "a", "container_name": "c", "secret_suffix": "s", "organization": "o",
    });
    let cases = [
        ("local", "p", "terraform.tfstate.d/dev/terraform.tfstate"),
        ("s3", "s3://b/k", "s3://b/env:/dev/k"),
        ("http", "http://h:1", "http://h:1"),
        (
            "pg",
            "postgres://h:5432/d/terraform_remote_state.states/default",
            "postgres://h:5432/d/terraform_remote_state.states/dev",
        ),
        ("consul", "consul://h:1/p", "consul://h:1/p-env:dev"),
        ("azurerm", "azurerm://a/c/k", "azurerm://a/c/kenv:dev"),
        ("gcs", "gs://b/default.tfstate", "gs://b/dev.tfstate"),
        ("kubernetes", "kubernetes://n/tfstate-default-s", "kubernetes://n/tfstate-dev-s"),
        ("oss", "oss://b/env:/k", "oss://b/env:/dev/k"),
        ("cos", "cos://b/k", "cos://b/dev/k"),
        ("oci", "oci://n/b/k", "oci://n/b/tf-state-env/dev/k"),
        ("cloud", "https://app.terraform.io/app/o/workspaces/default", "https://app.terraform.io/app/o/workspaces/dev"),
    ];
    for (kind, default, named) in cases {
        let locating = located(kind, settings.clone(), &[]);
        assert_eq!([DEFAULT_WORKSPACE, "dev"].map(|name| describe(kind, &locating, name)), [default, named]);
    }
    let unknown = located("new", json!({"x": "a\nb", "token": "t"}), &[]);
    assert_eq!(describe("new", &unknown, "dev"), "new (workspace=dev, x=a b)");
}

#[test]
fn one_state_is_located_without_what_locates_the_others() {
    let one = |kind, settings, workspace| locating_workspace(kind, &located(kind, settings, &[]), workspace);
    let moved = json!({"workspace_key_prefix": "x"});
    assert_eq!(one("s3", moved.clone(), "default"), one("s3", json!({}), "default"));
    assert_ne!(one("s3", moved, "dev"), one("s3", json!({}), "dev"));
    assert_eq!(one("local", json!({"path": "x"}), "dev"), one("local", json!({}), "dev"));

    let named = one("cloud", json!({}), "app-dev");
    assert_eq!(one("cloud", json!({"workspaces": {"name": "app-dev"}}), "default"), named);
    for workspace in ["dev", "app-dev"] {
        assert_eq!(one("remote", json!({"workspaces": [{"prefix": "app-"}]}), workspace), named);
    }
}

#[test]
fn settings_are_told_apart() {
    // The backend, the setting, whether it locates, and whether it is a credential.
    let cases = [
        ("s3", "endpoints", true, false),
        ("s3", "endpoint", true, false),
        ("s3", "endpoints.sts", false, false),
        ("s3", "skip_credentials_validation", false, false),
        ("s3", "shared_credentials_files", false, false),
        ("s3", "assume_role_with_web_identity.web_identity_token", false, true),
        ("http", "username", false, false),
        ("http", "passwd", false, true),
        ("pg", "conn_str", true, true),
        ("azurerm", "client_certificate", false, true),
        ("gcs", "kms_encryption_key", false, false),
        ("kubernetes", "client_certificate", false, false),
        ("kubernetes", "secret_suffix", true, false),
        ("kubernetes", "exec.env.ANY", false, true),
        ("new", "username", true, false),
        ("new", "api_key", false, true),
    ];
    for (kind, name, locates, is_secret) in cases {
        assert_eq!((is_locating(kind, name), is_credential_setting(kind, name)), (locates, is_secret), "{kind} {name}");
    }
}

#[test]
fn credential_variables_are_known_for_every_backend() {
    for name in ["TF_TOKEN_app_terraform_io", "GOOGLE_CREDENTIALS", "ARM_OIDC_TOKEN", "KUBE_TOKEN", "PGPASSWORD"] {
        assert!(is_credential_variable(name), "{name}");
    }
    for name in ["TF_HTTP_ADDRESS", "ARM_OIDC_TOKEN_FILE_PATH", "AWS_PROFILE"] {
        assert!(!is_credential_variable(name), "{name}");
    }
}

#[test]
fn only_http_lacks_workspaces() {
    assert_eq!(["http", "s3", "new"].map(has_workspaces), [false, true, true]);
}
