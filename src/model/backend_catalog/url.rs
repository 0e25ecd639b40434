//! URLs, reduced to what they address.

use crate::files;
use crate::model::credentials::is_credential;

/// A shorter login or parameter is a user's name, a version or a permission.
const SHORTEST_TOKEN: usize = 16;

/// The parts of a URL as they were typed, without its password and fragment.
pub struct Url<'a> {
    /// Empty if the text has none.
    pub scheme: &'a str,
    pub user: &'a str,
    /// With its port, if it has one.
    pub host: &'a str,
    pub path: &'a str,
    pub query: &'a str,
}

impl<'a> Url<'a> {
    /// Never fails, and never keeps a password: a mistyped URL still ends up in messages.
    pub fn parse(text: &'a str) -> Self {
        let (scheme, rest) = text.trim().split_once("://").unwrap_or(("", text.trim()));
        let (login, rest) = end_of_login(rest).map_or(("", rest), |at| (&rest[..at], &rest[at + 1..]));
        let rest = rest.split_once('#').map_or(rest, |(before, _)| before);
        let (rest, query) = rest.split_once('?').unwrap_or((rest, ""));
        let (host, path) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
        Self { scheme, user: login.split_once(':').map_or(login, |(user, _)| user), host, path, query }
    }

    pub fn parameters(&self) -> impl Iterator<Item = (&'a str, &'a str)> {
        self.query.split('&').filter(|pair| !pair.is_empty()).map(|pair| pair.split_once('=').unwrap_or((pair, "")))
    }

    /// With no login, no credentials in the query, and nothing that may be left out.
    pub fn canonical(&self) -> String {
        let scheme = if self.scheme.is_empty() { "https".into() } else { self.scheme.to_lowercase() };
        let usual_port = if scheme == "http" { ":80" } else { ":443" };
        let host = self.host.strip_suffix(usual_port).unwrap_or(self.host).to_lowercase();
        let kept = self.parameters().filter(|(name, _)| !grants_access(&decoded(name)));
        // Such a value may be a credential or the name of the state. A digest hides the one, and keeps the other distinct.
        let spell = |(name, value)| match looks_random(value) {
            true => format!("{name}=digest-{}", &files::digest([value])[..16]),
            false => format!("{name}={value}"),
        };
        let mut query: Vec<String> = kept.map(spell).collect();
        query.sort();
        let mark = if query.is_empty() { "" } else { "?" };
        format!("{scheme}://{host}{}{mark}{}", self.path.trim_end_matches('/'), query.join("&"))
    }
}

/// The `@` after the password. A password with a bare `/`, `?` or `#` shows itself by leaving a port that is no number.
fn end_of_login(text: &str) -> Option<usize> {
    let authority = &text[..text.find(['/', '?', '#']).unwrap_or(text.len())];
    let is_cut_short = split_port(authority.rsplit('@').next()?).1.is_some_and(|port| port.parse::<u16>().is_err());
    if is_cut_short { text.rfind('@') } else { authority.rfind('@') }
}

/// The colons inside the brackets of an IPv6 address are no port's.
pub fn split_port(host: &str) -> (&str, Option<&str>) {
    host.rsplit_once(':').filter(|_| !host.ends_with(']')).map_or((host, None), |(name, port)| (name, Some(port)))
}

/// A password, a login that is nothing but a token, and secret parameters: each as it was typed, and decoded.
pub fn credentials_in_url(text: &str) -> Vec<String> {
    let Some((_, rest)) = text.split_once("://") else { return Vec::new() };
    let login = end_of_login(rest).map(|at| &rest[..at]);
    let in_login = login.and_then(|login| {
        login
            .split_once(':')
            .map(|(_, password)| password)
            .or(Some(login).filter(|login| login.len() >= SHORTEST_TOKEN))
    });
    let is_secret = |(name, value): &(&str, &str)| {
        let name = decoded(name);
        is_credential(&name) || grants_access(&name) && value.len() >= SHORTEST_TOKEN || looks_random(value)
    };
    let url = Url::parse(text);
    let found = in_login.into_iter().chain(url.parameters().filter(is_secret).map(|(_, value)| value));
    found.flat_map(|secret| [secret.into(), decoded(secret)]).collect()
}

/// Tokens, and the parts of a signed URL for S3, Google or Azure, which change with each signing.
fn grants_access(parameter: &str) -> bool {
    const NAMES: [&str; 8] =
        ["jwt", "auth", "apikey", "code", "signature", "expires", "awsaccesskeyid", "googleaccessid"];
    const AZURE: [&str; 17] = [
        "sig", "sv", "ss", "srt", "sp", "se", "st", "spr", "sr", "si", "sip", "skoid", "sktid", "skt", "ske", "sks",
        "skv",
    ];
    let name = parameter.to_lowercase().replace('-', "_");
    is_credential(&name)
        || NAMES.iter().chain(&AZURE).any(|known| *known == name)
        || name.starts_with("x_amz_")
        || name.starts_with("x_goog_")
}

/// Whether a parameter's value looks generated. A name that somebody chose seldom switches between letters and digits,
/// or from lower to upper case.
fn looks_random(typed: &str) -> bool {
    const FEWEST_SWITCHES: usize = 4;
    let switches = |(a, b): &(u8, u8)| {
        a.is_ascii_alphabetic() && b.is_ascii_digit()
            || a.is_ascii_digit() && b.is_ascii_alphabetic()
            || a.is_ascii_lowercase() && b.is_ascii_uppercase()
    };
    let value = decoded(typed);
    value.len() >= SHORTEST_TOKEN
        && value.bytes().zip(value.bytes().skip(1)).filter(switches).count() >= FEWEST_SWITCHES
}

/// Undoes percent-encoding.
pub fn decoded(text: &str) -> String {
    let mut pieces = text.split('%');
    let mut bytes = Vec::from(pieces.next().unwrap_or_default());
    for piece in pieces {
        match piece.get(..2).and_then(|digits| u8::from_str_radix(digits, 16).ok()) {
            Some(byte) => bytes.extend([byte].into_iter().chain(piece[2..].bytes())),
            None => bytes.extend("%".bytes().chain(piece.bytes())),
        }
    }
    String::from_utf8_lossy(&bytes).into()
}

/// `host:port`, for a server that is the same under either name of the loopback address.
pub fn server(host: &str, port: &str) -> String {
    let host = host.trim_matches(['[', ']']).to_lowercase();
    match host.as_str() {
        "localhost" => format!("127.0.0.1:{port}"),
        ipv6 if ipv6.contains(':') => format!("[{ipv6}]:{port}"),
        name => format!("{name}:{port}"),
    }
}
