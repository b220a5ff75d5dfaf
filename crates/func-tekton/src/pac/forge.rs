//! A repository on GitHub or GitLab, and its webhook.

use std::{str::FromStr, time::Duration};

use func_deployers::{Error, Result};
use func_model::root_cause;
use reqwest::Method;
use serde_json::{Value, json};
use url::Url;

use super::Hook;

const DEADLINE: Duration = Duration::from_secs(30);

/// The software that hosts a repository.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Provider {
    /// GitHub, or GitHub Enterprise.
    GitHub,
    /// GitLab.
    GitLab,
}

impl Provider {
    /// Its name on the command line and in a Repository.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::GitHub => "github",
            Self::GitLab => "gitlab",
        }
    }
}

impl FromStr for Provider {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        [Self::GitHub, Self::GitLab].into_iter().find(|known| known.as_str() == text).ok_or_else(unknown_provider)
    }
}

fn unknown_provider() -> Error {
    let message = "it is not known what hosts this repository";
    Error::refused("git_provider_unknown", message, "say `--git-provider github` or `--git-provider gitlab`")
}

/// A hosted repository.
#[derive(Clone, Debug)]
pub struct Forge {
    provider: Provider,
    origin: String,
    path: String,
}

impl Forge {
    /// From any address that Git takes for it. Without a `provider`, the host's name must tell.
    pub fn new(address: &str, provider: Option<Provider>) -> Result<Self> {
        let invalid = || {
            let hint = "write it like https://github.com/alice/shop; a token is never sent over plain HTTP";
            Error::refused("git_url_invalid", "this is not the address of a hosted repository", hint)
        };
        let address =
            if address.contains("://") { address.into() } else { format!("ssh://{}", address.replacen(':', "/", 1)) };
        let url = Url::parse(&address).map_err(|_| invalid())?;
        let host = url.host_str().ok_or_else(invalid)?;
        let origin = match url.scheme() {
            "https" => url.origin().ascii_serialization(),
            "ssh" => format!("https://{host}"),
            _ => return Err(invalid()),
        };
        let path = url.path().trim_matches('/');
        let path =
            Some(path.strip_suffix(".git").unwrap_or(path)).filter(|path| path.contains('/')).ok_or_else(invalid)?;
        let provider =
            provider.or_else(|| host.split('.').find_map(|label| label.parse().ok())).ok_or_else(unknown_provider)?;
        Ok(Self { provider, origin, path: path.into() })
    }

    /// Its address as webhooks name it, by which Pipelines-as-Code finds the Repository.
    pub fn url(&self) -> String {
        format!("{}/{}", self.origin, self.path)
    }

    pub(super) fn provider(&self) -> Provider {
        self.provider
    }

    pub(super) fn origin(&self) -> &str {
        &self.origin
    }

    /// The server's address, unless it is the provider's public one.
    pub(super) fn own_server(&self) -> Option<&str> {
        Some(self.origin()).filter(|origin| *origin != format!("https://{}.com", self.provider.as_str()))
    }

    /// Checks that the token may see the webhooks.
    pub async fn check(&self, hook: &Hook) -> Result<()> {
        self.find(hook).await.map(drop)
    }

    /// Makes the webhook, or brings the one that calls the same controller up to date.
    pub async fn set_hook(&self, hook: &Hook) -> Result<()> {
        let (url, secret) = (&hook.controller_url, &hook.secret);
        let (update, body) = match self.provider {
            Provider::GitHub => {
                let config = json!({"url": url, "secret": secret, "content_type": "json", "insecure_ssl": "0"});
                (
                    Method::PATCH,
                    json!({"active": true, "events": ["push", "pull_request", "issue_comment"], "config": config}),
                )
            }
            Provider::GitLab => (
                Method::PUT,
                json!({"url": url, "token": secret, "push_events": true, "enable_ssl_verification": true}),
            ),
        };
        match self.find(hook).await? {
            Some(id) => self.call(hook, update, &format!("/{id}"), Some(body)).await.map(drop),
            None => self.call(hook, Method::POST, "", Some(body)).await.map(drop),
        }
    }

    pub(super) async fn remove_hook(&self, hook: &Hook) -> Result<()> {
        if hook.controller_url.is_some()
            && let Some(id) = self.find(hook).await?
        {
            self.call(hook, Method::DELETE, &format!("/{id}"), None).await?;
        }
        Ok(())
    }

    /// GitHub allows 20 webhooks for an event, and GitLab 100 for a project.
    async fn find(&self, hook: &Hook) -> Result<Option<u64>> {
        let hooks = self.call(hook, Method::GET, "?per_page=100", None).await?;
        let wanted = hook.controller_url.as_deref().map(|url| url.trim_end_matches('/'));
        let calls_controller = |found: &&Value| {
            let url = if self.provider == Provider::GitHub { &found["config"]["url"] } else { &found["url"] };
            url.as_str().map(|url| url.trim_end_matches('/')) == wanted
        };
        Ok(hooks.as_array().into_iter().flatten().find(calls_controller).and_then(|found| found["id"].as_u64()))
    }

    fn hooks_url(&self) -> String {
        let Self { origin, path, .. } = self;
        match (self.provider, self.own_server()) {
            (Provider::GitHub, None) => format!("https://api.github.com/repos/{path}/hooks"),
            (Provider::GitHub, Some(_)) => format!("{origin}/api/v3/repos/{path}/hooks"),
            (Provider::GitLab, _) => format!("{origin}/api/v4/projects/{}/hooks", path.replace('/', "%2F")),
        }
    }

    async fn call(&self, hook: &Hook, method: Method, ending: &str, body: Option<Value>) -> Result<Value> {
        let unreachable = |error: reqwest::Error| {
            let hint = "check the address; trust a private authority with SSL_CERT_FILE";
            Error::refused(
                "git_host_unreachable",
                format!("cannot reach {}: {}", self.origin, root_cause(&error)),
                hint,
            )
        };
        // It fails only if the program has chosen a provider already.
        #[expect(deprecated, reason = "ring is the provider that kube uses")]
        let _ = rustls::crypto::ring::default_provider().install_default();
        let client = reqwest::Client::builder().user_agent("func").redirect(reqwest::redirect::Policy::none());
        let client = client.timeout(DEADLINE).build().map_err(unreachable)?;
        let request =
            client.request(method, self.hooks_url() + ending).bearer_auth(hook.token.as_deref().unwrap_or_default());
        let request = body.iter().fold(request, reqwest::RequestBuilder::json);
        let response = request.send().await.map_err(unreachable)?;
        match response.status() {
            status if status.is_success() => Ok(response.json().await.unwrap_or_default()),
            // The body may quote what was sent.
            status => Err(Error::refused(
                "git_host_refused",
                format!("{} answered {status} about its webhooks", self.url()),
                "check the repository's address, and that the token may manage its webhooks",
            )),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_address_of_a_repository_leads_to_its_hooks() {
        let hooks = |address| Forge::new(address, None).ok().map(|forge| (forge.url(), forge.hooks_url()));
        for address in ["git@github.com:a/b.git", "ssh://git@github.com:22/a/b", "https://me:hush@github.com/a/b.git/"]
        {
            assert_eq!(
                hooks(address),
                Some(("https://github.com/a/b".into(), "https://api.github.com/repos/a/b/hooks".into()))
            );
        }
        assert_eq!(
            hooks("https://gitlab.corp.test/a/b/c").unwrap().1,
            "https://gitlab.corp.test/api/v4/projects/a%2Fb%2Fc/hooks"
        );
        for refused in ["http://github.com/a/b", "https://github.com/a", "https://git.test/a/b"] {
            assert_eq!(hooks(refused), None, "{refused}");
        }
    }
}
