//! The thread on which jobs are supervised, so that a busy caller delays no deadline and fills no pipe.

use std::io;
use std::thread::JoinHandle;

use tokio::runtime::{Builder, Handle};
use tokio::sync::oneshot;

pub(crate) struct Worker {
    pub(crate) handle: Handle,
    running: Option<(oneshot::Sender<()>, JoinHandle<()>)>,
}

impl Worker {
    pub(crate) fn start() -> io::Result<Self> {
        let runtime = Builder::new_current_thread().enable_all().build()?;
        let handle = runtime.handle().clone();
        let (stop, stopped) = oneshot::channel();
        let thread = std::thread::Builder::new().name("jobs".into()).spawn(move || drop(runtime.block_on(stopped)))?;
        Ok(Self { handle, running: Some((stop, thread)) })
    }
}

/// Waits for the runtime to be dropped, which kills any child that is left after a panic.
impl Drop for Worker {
    fn drop(&mut self) {
        if let Some((stop, thread)) = self.running.take() {
            drop(stop);
            let _ = thread.join();
        }
    }
}
