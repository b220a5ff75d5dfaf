//! Answers about the cluster as a whole, which the functions of one command would each ask for again.

use std::{
    any::Any,
    collections::HashMap,
    sync::Arc,
    time::{Duration, Instant},
};

use futures::future::BoxFuture;
use tokio::sync::{Mutex, OnceCell};

use super::Cluster;
use crate::Result;

/// Long enough for one command's questions, short enough that a long-lived client sees new CRDs.
const REMEMBERED_FOR: Duration = Duration::from_secs(2);

type Answer = Arc<OnceCell<Result<Box<dyn Any + Send + Sync>>>>;

#[derive(Default)]
pub(super) struct Memo(Mutex<HashMap<String, (Instant, Answer)>>);

impl Cluster {
    /// The outcome of `ask`, or a recent one for the same `question`. Only those who wait for it share a failure.
    pub(crate) async fn remembered<T: Clone + Send + Sync + 'static>(
        &self,
        question: String,
        ask: BoxFuture<'_, Result<T>>,
    ) -> Result<T> {
        let answer = {
            let mut memo = self.memo.0.lock().await;
            memo.retain(|_, (asked, answer)| {
                answer.get().is_none_or(|it| it.is_ok() && asked.elapsed() < REMEMBERED_FOR)
            });
            Arc::clone(&memo.entry(question).or_insert_with(|| (Instant::now(), Arc::default())).1)
        };
        let outcome = answer.get_or_init(|| async { Ok(Box::new(ask.await?) as _) }).await;
        let value = outcome.as_ref().map_err(Clone::clone)?;
        Ok(value.downcast_ref::<T>().expect("a question has one type of answer").clone())
    }
}
