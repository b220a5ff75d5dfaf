//! The login with which a pipeline pushes.

use base64::prelude::{BASE64_STANDARD, Engine};
use func_build::{Credential, Registries};
use func_model::ImageRef;
use serde_json::json;

use crate::registry::Repository;

/// A Docker `config.json` for pushing `image`. `repository` is how this machine reaches it.
pub(super) async fn docker_config(image: &ImageRef, repository: &Repository) -> String {
    let host = if image.registry() == ImageRef::DOCKER_HUB { "https://index.docker.io/v1/" } else { image.registry() };
    let auths = match working_login(repository).await {
        Some(Credential::Password { username, password }) => {
            json!({host: {"auth": BASE64_STANDARD.encode(format!("{username}:{password}"))}})
        }
        Some(Credential::Token(token)) => json!({host: {"identitytoken": token}}),
        None => json!({}),
    };
    json!({"auths": auths}).to_string()
}

/// A pod can be given one login. If none can be tried from here, that is the first.
async fn working_login(Repository { name, registries, .. }: &Repository) -> Option<Credential> {
    let logins = registries.logins(name).await;
    for login in logins.iter().filter(|_| logins.len() > 1) {
        let mut options = registries.options().clone();
        options.hosts.entry(name.registry().into()).or_default().credential = Some(login.clone());
        if Registries::new(options).check_push(name).await.is_ok() {
            return Some(login.clone());
        }
    }
    logins.into_iter().next()
}
