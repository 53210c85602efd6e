//! The tools, served by `rmcp` on standard input and output.

use std::{fmt::Display, sync::Arc};

use rmcp::{
    ErrorData, RoleServer, ServerHandler, ServiceExt,
    model::{
        CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation,
        ListToolsResult, PaginatedRequestParams, ServerCapabilities, ServerConfig,
    },
    service::{RequestContext, ServerInitializeError},
    transport::async_rw::AsyncRwTransport,
};
use tokio::{io, runtime, sync::Mutex, task};

use super::tools::{INSTRUCTIONS, Tool};
use crate::{
    model::{Error, Result},
    ops::guarded,
};

const MAX_MESSAGE_BYTES: usize = 4 << 20;
/// The evaluator's limits on depth assume the stack of a main thread.
const STACK_BYTES: usize = 8 << 20;

type Answer<T> = std::result::Result<T, ErrorData>;

struct Handler {
    tools: Vec<Tool>,
    /// The lock is fair, so calls run in the order in which they came.
    turn: Arc<Mutex<()>>,
}

/// Answers until the input ends.
pub fn serve(tools: Vec<Tool>) -> Result<()> {
    let mut builder = runtime::Builder::new_current_thread();
    let runtime = builder.enable_time().thread_stack_size(STACK_BYTES).build().map_err(failed)?;
    let turn = Arc::new(Mutex::new(()));
    let handler = Handler { tools, turn: turn.clone() };
    let outcome = runtime.block_on(async {
        let transport = AsyncRwTransport::new(io::stdin(), io::stdout());
        match handler.serve(transport.with_max_line_length(MAX_MESSAGE_BYTES)).await {
            Ok(running) => drop(running.waiting().await.map_err(failed)?),
            Err(ServerInitializeError::ConnectionClosed(_)) => {}
            Err(cause) => return Err(failed(cause)),
        }
        // A call in hand may be sealing, though nobody will hear of it.
        drop(turn.lock().await);
        Ok(())
    });
    // Dropping the runtime would wait for a read of standard input, which may never end.
    runtime.shutdown_background();
    outcome
}

fn failed(cause: impl Display) -> Error {
    Error::unavailable(format!("the connection failed: {cause}"))
}

impl ServerHandler for Handler {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("knowable", env!("CARGO_PKG_VERSION")))
            .with_instructions(INSTRUCTIONS)
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Answer<ListToolsResult> {
        Ok(ListToolsResult::with_all_items(self.tools.iter().map(Tool::describe).collect()))
    }

    /// A tool's failure is a result, so that the agent can read it and try again.
    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Answer<CallToolResponse> {
        let (name, arguments) = (request.name, request.arguments.unwrap_or_default());
        let unknown = || ErrorData::invalid_params(format!("there is no tool {name:?}"), None);
        let tool = self.tools.iter().find(|tool| tool.name == name).ok_or_else(unknown)?.clone();
        let turn = self.turn.clone().lock_owned().await;
        if context.ct.is_cancelled() {
            return Err(ErrorData::invalid_request("the call was cancelled", None));
        }
        let work = task::spawn_blocking(move || {
            let _turn = turn;
            guarded(|| tool.call(arguments))
        });
        let result = match work.await.unwrap_or_else(|cause| Err(failed(cause))) {
            Ok(answer) => CallToolResult::structured(answer),
            Err(error) => {
                let hint = error.hint().map(|hint| format!("\nhint: {hint}")).unwrap_or_default();
                CallToolResult::error(vec![ContentBlock::text(format!("{error}{hint}"))])
            }
        };
        Ok(result.into())
    }
}
