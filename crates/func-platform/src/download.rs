//! Fetching a release's manifests over HTTPS, once.

use std::{
    io::{self, Write},
    path::Path,
    str::FromStr,
    time::Duration,
};

use func_model::{Events, root_cause};
use semver::Version;
use url::Url;

use crate::{
    Component, Error, Event, Result,
    manifest::{self, Document, SIZE_LIMIT, digest},
    source,
};

/// How long a server may be silent.
const PATIENCE: Duration = Duration::from_secs(30);

/// An HTTPS server that has the catalog's files as `COMPONENT/VERSION/FILE` below this address.
#[derive(Clone)]
pub struct Mirror(Url);

impl FromStr for Mirror {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        Url::parse(text).ok().filter(|url| url.scheme() == "https").map(Self).ok_or(Error::NotAMirror)
    }
}

impl std::fmt::Debug for Mirror {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(&public(&self.0))
    }
}

pub(crate) fn addresses(
    component: &Component,
    version: &Version,
    mirror: Option<&Mirror>,
) -> impl Iterator<Item = Url> {
    let version = version.to_string();
    component.files.iter().map(move |file| {
        let fill = |template: &str| template.replace("{version}", &version);
        let (mut url, folder) = match mirror {
            Some(Mirror(url)) => (url.clone(), format!("{}/{version}/", component.name)),
            None => (fill(&component.release).parse().expect("the catalog has addresses"), String::new()),
        };
        url.set_path(&format!("{}/{folder}{}", url.path().trim_end_matches('/'), fill(file)));
        url
    })
}

/// A release never changes, so a cached copy that parses is used without asking.
pub(crate) async fn fetch(url: Url, cache: Option<&Path>, events: &Events<Event>) -> Result<Vec<Document>> {
    let address = public(&url);
    let copy = cache.map(|cache| cache.join(format!("{}.yaml", digest(&address))));
    if let Some(copy) = &copy
        && let Ok(documents) = source::read(copy.clone()).await
    {
        return Ok(documents);
    }
    events.emit(Event::Downloading(address.clone()));
    let bytes = get(url).await.map_err(|error| Error::Download { url: address.clone(), cause: cause(error) })?;
    let documents = manifest::parse(&address, &bytes)?;
    if let Some(Err(error)) = copy.map(|copy| keep(&copy, &bytes)) {
        events.emit(Event::Cluster(func_deployers::Event::Warning(format!("cannot cache {address}: {error}"))));
    }
    Ok(documents)
}

/// Stops reading just past the size that a manifest may have.
async fn get(url: Url) -> reqwest::Result<Vec<u8>> {
    let client = reqwest::Client::builder().https_only(true).connect_timeout(PATIENCE).read_timeout(PATIENCE);
    let client = client.user_agent(concat!("func/", env!("CARGO_PKG_VERSION"))).build()?;
    let mut response = client.get(url).send().await?.error_for_status()?;
    let mut bytes = Vec::new();
    while bytes.len() <= SIZE_LIMIT
        && let Some(chunk) = response.chunk().await?
    {
        bytes.extend(chunk);
    }
    Ok(bytes)
}

fn keep(copy: &Path, bytes: &[u8]) -> io::Result<()> {
    let folder = copy.with_file_name("");
    fs_err::create_dir_all(&folder)?;
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    file.write_all(bytes)?;
    // Half a manifest may well parse, and would have the other half pruned.
    file.as_file().sync_all()?;
    file.persist(copy).map(drop).map_err(io::Error::from)
}

fn cause(error: reqwest::Error) -> String {
    match error.status() {
        Some(status) => format!("the server answered {status}"),
        None => root_cause(&error.without_url()),
    }
}

/// The address without a login or a signed query.
fn public(url: &Url) -> String {
    format!("{}{}", url.origin().ascii_serialization(), url.path())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn first(component: &str, mirror: Option<&str>) -> String {
        let mirror = mirror.map(|mirror| mirror.parse().unwrap());
        public(
            &addresses(Component::named(component).unwrap(), &Version::new(2, 1, 0), mirror.as_ref()).next().unwrap(),
        )
    }

    #[test]
    fn addresses_follow_the_catalog_or_the_mirror() {
        assert_eq!(first("keda", None), "https://github.com/kedacore/keda/releases/download/v2.1.0/keda-2.1.0.yaml");
        assert_eq!(first("keda", Some("https://me:secret@m.test/a/")), "https://m.test/a/keda/2.1.0/keda-2.1.0.yaml");
        assert!("http://m.test".parse::<Mirror>().is_err());
    }
}
