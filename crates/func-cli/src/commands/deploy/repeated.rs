//! More than one deploy: of every function below a folder, or of one after every change.

use func_client::{BuildSite, Client, Overrides};

use super::{Deploy, diff, shown};
use crate::{
    activity,
    failure::Failure,
    recursive::{self, Functions},
    session::Session,
};

impl Deploy {
    pub(super) fn deploy_all(&self, client: &Client, overrides: Overrides, session: &Session) -> Result<(), Failure> {
        recursive::check_overrides(&overrides)?;
        if session.is_flag("git_dir") {
            return Err(recursive::for_one_function("--git-dir"));
        }
        if self.watch {
            return Err(recursive::for_one_function("--watch"));
        }
        let (functions, request) = (Functions::below(&self.folder, session)?, self.request(overrides));
        self.confirm.ask(session, &format!("Deploy {} functions?", functions.count()))?;
        let summary = functions.in_parallel(client, Some(&request.overrides), async |client, mut project| {
            let site = self.site(&project, session)?;
            Ok(shown::summarize(&client.deploy_from(site, &mut project, &request).await?))
        })?;
        summary.conclude(self.output.format, session)
    }

    /// Whether a deploy would change any of them.
    pub(super) fn rehearse_all(&self, session: &Session) -> Result<bool, Failure> {
        let (client, request) =
            (Client::new(self.image.client_options(session)?), self.request(self.overrides(session)?));
        recursive::check_overrides(&request.overrides)?;
        let functions = Functions::below(&self.folder, session)?;
        let summary = functions.in_parallel(&client, Some(&request.overrides), async |client, project| {
            let changes = client.options().cancellation.run_until_cancelled(client.diff(&project, &request)).await;
            Ok(diff::summarize(changes.ok_or_else(Failure::interrupted)??, self.output.format))
        })?;
        summary.conclude(self.output.format, session)?;
        Ok(summary.has(diff::DIFFERS))
    }

    pub(super) fn keep_deployed(
        &self,
        client: &Client,
        overrides: Overrides,
        session: &Session,
    ) -> Result<(), Failure> {
        let project = self.folder.load(session)?;
        if self.site(&project, session)? == BuildSite::Cluster {
            return Err(
                Failure::usage("--watch builds on this machine, not on the cluster").with_hint("add --remote=false")
            );
        }
        self.confirm.ask(session, &format!("Deploy {} after every change?", project.function().name))?;
        let shown = activity::show_on(session.printer.clone(), self.output.format);
        session.run_to_end(client.deploy_on_change(&project, self.request(overrides), &shown))
    }
}
