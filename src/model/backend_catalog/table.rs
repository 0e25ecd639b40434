//! The backends of Terraform and OpenTofu, as their source defines them. Where the two differ, a row has both's names.

/// How to bring the spellings of a value to one.
#[derive(Clone, Copy)]
pub enum Form {
    Exact,
    /// A name whose case the service ignores.
    Caseless,
    /// A file's path. `./a` and `a` are one.
    Path,
    /// Leads an object's name. Slashes around it mean nothing.
    Prefix,
    /// A prefix whose empty value is not its default: it means no prefix at all.
    RemovablePrefix,
    Url,
    /// A service's base URL, where `https://` and a final slash are optional.
    Endpoint,
    /// A bucket's name is unique among all regions of an AWS partition, so only the partition locates.
    AwsPartition,
    /// An endpoint, unless it is one of AWS's own, which all lead to the same bucket.
    S3Endpoint,
    ConsulAddress,
    PostgresConnection,
}

/// Which of a backend's workspaces a setting locates.
#[derive(Clone, Copy, PartialEq)]
pub enum Scope {
    Every,
    DefaultOnly,
    NamedOnly,
}

/// A setting that locates the state. The first to give a value wins: its name, an alias, a variable, the default.
pub struct Setting {
    /// With a dot between the levels of a nested one.
    pub name: &'static str,
    pub form: Form,
    pub aliases: &'static [&'static str],
    pub variables: &'static [&'static str],
    pub default: &'static str,
    pub scope: Scope,
}

const fn setting(name: &'static str, form: Form) -> Setting {
    Setting { name, form, aliases: &[], variables: &[], default: "", scope: Scope::Every }
}

impl Setting {
    const fn alias(self, aliases: &'static [&'static str]) -> Self {
        Self { aliases, ..self }
    }

    const fn env(self, variables: &'static [&'static str]) -> Self {
        Self { variables, ..self }
    }

    const fn or(self, default: &'static str) -> Self {
        Self { default, ..self }
    }

    const fn scope(self, scope: Scope) -> Self {
        Self { scope, ..self }
    }
}

/// What is known of one type of backend.
pub struct Row {
    pub kind: &'static str,
    pub has_workspaces: bool,
    pub locating: &'static [Setting],
    /// Settings whose value is a secret. One that only names a file of secrets is not.
    pub credentials: &'static [&'static str],
    /// A final `*` stands for any ending. Includes what the backend's client library reads.
    pub credential_variables: &'static [&'static str],
    /// One line that names a state: of the default workspace, then of any other. `{name}` is a setting's value.
    pub descriptions: [&'static str; 2],
}

use Form::*;
use Scope::*;

pub const BACKENDS: &[Row] = &[
    Row {
        kind: "local",
        has_workspaces: true,
        locating: &[
            setting("path", Path).or("terraform.tfstate").scope(DefaultOnly),
            setting("workspace_dir", Path).or("terraform.tfstate.d").scope(NamedOnly),
        ],
        credentials: &[],
        credential_variables: &[],
        descriptions: ["{path}", "{workspace_dir}/{workspace}/terraform.tfstate"],
    },
    Row {
        kind: "s3",
        has_workspaces: true,
        locating: &[
            setting("bucket", Exact),
            setting("key", Exact),
            setting("workspace_key_prefix", RemovablePrefix).or("env:").scope(NamedOnly),
            setting("region", AwsPartition).env(&["AWS_REGION", "AWS_DEFAULT_REGION"]),
            setting("endpoints.s3", S3Endpoint).alias(&["endpoint"]).env(&[
                "AWS_ENDPOINT_URL_S3",
                "AWS_S3_ENDPOINT",
                "AWS_ENDPOINT_URL",
            ]),
        ],
        credentials: &[
            "access_key",
            "secret_key",
            "token",
            "sse_customer_key",
            "assume_role_with_web_identity.web_identity_token",
        ],
        credential_variables: &[
            "AWS_ACCESS_KEY_ID",
            "AWS_ACCESS_KEY",
            "AWS_SECRET_ACCESS_KEY",
            "AWS_SECRET_KEY",
            "AWS_SESSION_TOKEN",
            "AWS_SSE_CUSTOMER_KEY",
            "AWS_WEB_IDENTITY_TOKEN",
            "AWS_CONTAINER_AUTHORIZATION_TOKEN",
        ],
        descriptions: ["s3://{bucket}/{key}", "s3://{bucket}/{workspace_key_prefix}/{workspace}/{key}"],
    },
    Row {
        kind: "http",
        has_workspaces: false,
        locating: &[setting("address", Url).env(&["TF_HTTP_ADDRESS"])],
        credentials: &["password", "client_private_key_pem", "headers"],
        credential_variables: &["TF_HTTP_PASSWORD", "TF_HTTP_CLIENT_PRIVATE_KEY_PEM"],
        descriptions: ["{address}"; 2],
    },
    Row {
        kind: "pg",
        has_workspaces: true,
        locating: &[
            setting("conn_str", PostgresConnection).env(&["PG_CONN_STR"]),
            setting("schema_name", Exact).env(&["PG_SCHEMA_NAME"]).or("terraform_remote_state"),
            setting("table_name", Exact).env(&["PG_TABLE_NAME"]).or("states"),
        ],
        credentials: &["conn_str"],
        credential_variables: &["PG_CONN_STR", "PGPASSWORD"],
        descriptions: ["postgres://{conn_str}/{schema_name}.{table_name}/{workspace}"; 2],
    },
    Row {
        kind: "consul",
        has_workspaces: true,
        locating: &[
            setting("address", ConsulAddress).env(&["CONSUL_HTTP_ADDR"]).or("127.0.0.1:8500"),
            setting("datacenter", Caseless),
            setting("path", Exact),
        ],
        credentials: &["access_token", "http_auth"],
        credential_variables: &["CONSUL_HTTP_TOKEN", "CONSUL_HTTP_AUTH"],
        descriptions: ["consul://{address}/{path}", "consul://{address}/{path}-env:{workspace}"],
    },
    Row {
        kind: "azurerm",
        has_workspaces: true,
        // An account's name is unique in its cloud. The subscription and the resource group only serve to get its key.
        locating: &[
            setting("storage_account_name", Caseless),
            setting("container_name", Exact),
            setting("key", Exact),
            setting("environment", Caseless).env(&["ARM_ENVIRONMENT"]).or("public"),
            setting("metadata_host", Endpoint).env(&["ARM_METADATA_HOSTNAME", "ARM_METADATA_HOST"]),
        ],
        credentials: &[
            "access_key",
            "sas_token",
            "client_secret",
            "client_certificate",
            "client_certificate_password",
            "oidc_token",
            "oidc_request_token",
            "customer_provided_key",
        ],
        credential_variables: &[
            "ARM_ACCESS_KEY",
            "ARM_SAS_TOKEN",
            "ARM_CLIENT_SECRET",
            "ARM_CLIENT_CERTIFICATE",
            "ARM_CLIENT_CERTIFICATE_PASSWORD",
            "ARM_OIDC_TOKEN",
            "ARM_OIDC_REQUEST_TOKEN",
            "ARM_CUSTOMER_PROVIDED_KEY",
            "ACTIONS_ID_TOKEN_REQUEST_TOKEN",
            "SYSTEM_ACCESSTOKEN",
        ],
        descriptions: [
            "azurerm://{storage_account_name}/{container_name}/{key}",
            "azurerm://{storage_account_name}/{container_name}/{key}env:{workspace}",
        ],
    },
    Row {
        kind: "gcs",
        has_workspaces: true,
        locating: &[
            setting("bucket", Exact),
            setting("prefix", Prefix),
            setting("storage_custom_endpoint", Endpoint)
                .env(&["GOOGLE_BACKEND_STORAGE_CUSTOM_ENDPOINT", "GOOGLE_STORAGE_CUSTOM_ENDPOINT"]),
            setting("universe_domain", Caseless).env(&["GOOGLE_BACKEND_UNIVERSE_DOMAIN"]).or("googleapis.com"),
        ],
        credentials: &["credentials", "access_token", "encryption_key"],
        credential_variables: &[
            "GOOGLE_BACKEND_CREDENTIALS",
            "GOOGLE_CREDENTIALS",
            "GOOGLE_OAUTH_ACCESS_TOKEN",
            "GOOGLE_ENCRYPTION_KEY",
        ],
        descriptions: ["gs://{bucket}/{prefix}/{workspace}.tfstate"; 2],
    },
    Row {
        kind: "kubernetes",
        has_workspaces: true,
        // Often the kubeconfig's path is all that tells two clusters apart.
        locating: &[
            setting("secret_suffix", Exact),
            setting("namespace", Exact).env(&["KUBE_NAMESPACE"]).or("default"),
            setting("host", Endpoint).env(&["KUBE_HOST"]),
            setting("config_path", Path).env(&["KUBE_CONFIG_PATH"]),
            setting("config_paths", Exact).env(&["KUBE_CONFIG_PATHS"]),
            setting("config_context", Exact).env(&["KUBE_CTX"]),
            setting("config_context_cluster", Exact).env(&["KUBE_CTX_CLUSTER"]),
        ],
        credentials: &["password", "token", "client_key", "exec.env"],
        credential_variables: &["KUBE_PASSWORD", "KUBE_TOKEN", "KUBE_CLIENT_KEY_DATA"],
        descriptions: ["kubernetes://{namespace}/tfstate-{workspace}-{secret_suffix}"; 2],
    },
    Row {
        kind: "oss",
        has_workspaces: true,
        // A bucket's name is unique among all regions.
        locating: &[
            setting("bucket", Exact),
            setting("prefix", Prefix).or("env:"),
            setting("key", Exact).or("terraform.tfstate"),
            setting("endpoint", Endpoint).env(&["ALICLOUD_OSS_ENDPOINT", "ALIBABA_CLOUD_OSS_ENDPOINT", "OSS_ENDPOINT"]),
        ],
        credentials: &["access_key", "secret_key", "security_token"],
        credential_variables: &[
            "ALICLOUD_ACCESS_KEY",
            "ALICLOUD_ACCESS_KEY_ID",
            "ALICLOUD_ACCESS_KEY_SECRET",
            "ALICLOUD_SECRET_KEY",
            "ALICLOUD_SECURITY_TOKEN",
            "ALIBABA_CLOUD_ACCESS_KEY_ID",
            "ALIBABA_CLOUD_ACCESS_KEY_SECRET",
            "ALIBABA_CLOUD_SECURITY_TOKEN",
        ],
        descriptions: ["oss://{bucket}/{prefix}/{key}", "oss://{bucket}/{prefix}/{workspace}/{key}"],
    },
    Row {
        kind: "cos",
        has_workspaces: true,
        // A bucket's name ends in its owner's number, and is unique among all regions.
        locating: &[
            setting("bucket", Exact),
            setting("prefix", Prefix),
            setting("key", Exact).or("terraform.tfstate"),
            setting("endpoint", Endpoint).env(&["TENCENTCLOUD_ENDPOINT"]),
        ],
        credentials: &["secret_id", "secret_key", "security_token"],
        credential_variables: &["TENCENTCLOUD_SECRET_ID", "TENCENTCLOUD_SECRET_KEY", "TENCENTCLOUD_SECURITY_TOKEN"],
        descriptions: ["cos://{bucket}/{prefix}/{key}", "cos://{bucket}/{prefix}/{workspace}/{key}"],
    },
    Row {
        kind: "oci",
        has_workspaces: true,
        // Each region has its own buckets. The backend takes a variable named as the setting, with or without `OCI_`.
        locating: &[
            setting("namespace", Exact).env(&["OCI_namespace", "namespace"]),
            setting("bucket", Exact).env(&["OCI_bucket", "bucket"]),
            setting("region", Caseless).env(&["OCI_region", "region"]),
            setting("key", Exact).env(&["OCI_key", "key"]).or("terraform.tfstate"),
            setting("workspace_key_prefix", Prefix)
                .env(&["OCI_workspace_key_prefix", "workspace_key_prefix"])
                .or("tf-state-env")
                .scope(NamedOnly),
        ],
        credentials: &["private_key", "private_key_password", "sse_customer_key"],
        credential_variables: &[
            "OCI_private_key",
            "OCI_private_key_password",
            "OCI_sse_customer_key",
            "OCI_obo_token",
            "private_key",
            "private_key_password",
            "sse_customer_key",
            "obo_token",
        ],
        descriptions: [
            "oci://{namespace}/{bucket}/{key}",
            "oci://{namespace}/{bucket}/{workspace_key_prefix}/{workspace}/{key}",
        ],
    },
    Row {
        kind: "remote",
        has_workspaces: true,
        locating: &[
            setting("hostname", Endpoint).or("app.terraform.io"),
            setting("organization", Caseless),
            setting("workspaces.name", Exact),
            setting("workspaces.prefix", Exact),
        ],
        credentials: &["token"],
        credential_variables: &["TF_TOKEN_*"],
        descriptions: ["https://{hostname}/app/{organization}/workspaces/{workspace}"; 2],
    },
    Row {
        kind: "cloud",
        has_workspaces: true,
        // A workspace's name is unique in its organisation. Tags and the project only narrow the choice of names.
        locating: &[
            setting("hostname", Endpoint).env(&["TF_CLOUD_HOSTNAME"]).or("app.terraform.io"),
            setting("organization", Caseless).env(&["TF_CLOUD_ORGANIZATION"]),
            setting("workspaces.name", Exact),
        ],
        credentials: &["token"],
        credential_variables: &["TF_TOKEN_*"],
        descriptions: ["https://{hostname}/app/{organization}/workspaces/{workspace}"; 2],
    },
    Row {
        kind: "inmem",
        has_workspaces: true,
        locating: &[],
        credentials: &[],
        credential_variables: &[],
        descriptions: ["inmem://{workspace}"; 2],
    },
];
