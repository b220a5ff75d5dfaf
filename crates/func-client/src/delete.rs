//! Taking a function off the cluster.

use func_deployers::Deployers;
use func_model::Project;
use serde::Serialize;

use crate::{Client, Error, Locator, Result};

/// A function that is no longer on the cluster.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Deleted {
    /// Its name.
    pub name: String,
    /// Where it was.
    pub namespace: String,
    /// False if it was gone already, and only func.yaml or its pipelines said otherwise.
    pub existed: bool,
}

impl Client {
    /// Deletes a function and all that was made for it. One that is not there is an error.
    pub async fn delete(&self, function: &Locator) -> Result<Deleted> {
        self.delete_sweeping(function, None).await
    }

    /// Once the function's Services have gone, only its settings know of an interceptor in an unusual namespace.
    async fn delete_sweeping(&self, function: &Locator, interceptor: Option<&String>) -> Result<Deleted> {
        let (deployers, namespace) = self.locate(function).await?;
        let deployers = interceptor.into_iter().fold(deployers, Deployers::with_interceptor_namespace);
        let existed = self.delete_from(&deployers, &namespace, &function.name).await?;
        Ok(Deleted { name: function.name.clone(), namespace, existed })
    }

    /// Deletes a function and its pipelines. False if there were only those.
    pub(crate) async fn delete_from(
        &self,
        deployers: &Deployers,
        namespace: &str,
        name: &str,
    ) -> func_deployers::Result<bool> {
        let tekton = self.tekton(deployers, namespace, name);
        let pipelines =
            async { if self.options.pipelines.outlive_function { Ok(false) } else { tekton.remove().await } };
        match tokio::join!(Box::pin(deployers.delete(namespace, name)), Box::pin(pipelines)) {
            // A first build on the cluster has failed, and left only these.
            (Err(func_deployers::Error::NotFound { .. }), Ok(true)) => Ok(false),
            (deleted, had_pipelines) => deleted.and(had_pipelines).map(|_| true),
        }
    }

    /// Deletes the project's function from the cluster, and then its state from func.yaml. Its settings stay.
    pub async fn undeploy(&self, project: &mut Project) -> Result<Deleted> {
        let is_recorded = project.function().deploy.namespace.is_some();
        let interceptor = project.function().deploy.interceptor_namespace.as_ref();
        let deleted = match self.delete_sweeping(&Locator::of(project.function()), interceptor).await {
            Err(Error::Cluster(func_deployers::Error::NotFound { name, namespace })) if is_recorded => {
                Box::pin(self.name_former_self(project.function())).await;
                Deleted { name, namespace, existed: false }
            }
            deleted => deleted?,
        };
        if is_recorded {
            project.edit(|function| {
                let state = &mut function.deploy;
                // Releases of Go func keep the choice of deployer nowhere else.
                function.deployer = function.deployer.or(state.deployer);
                (state.namespace, state.deployer, state.expose) = (None, None, None);
            })?;
        }
        Ok(deleted)
    }
}
