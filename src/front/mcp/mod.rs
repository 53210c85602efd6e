//! Inquiries for agents, over the Model Context Protocol. See `docs/mcp.md`.

mod protocol;
mod tools;

use crate::{
    model::{Reader, Result},
    ops::{Client, Role, Session},
};

/// Answers an agent on standard input and output, until the input ends. With a `role`, it may also
/// do all that a token of that role may.
pub fn serve(operator: &Session, reader: Reader, role: Option<Role>) -> Result<()> {
    // Sealing is a writer's power, and the tools that are offered are all that it can use it on.
    let client = |role| Client { id: String::new(), role, sources: None };
    let mut tools = tools::for_agents(&operator.serving(reader.clone(), client(Role::Write)));
    if let Some(role) = role {
        tools.extend(tools::for_role(&operator.serving(reader, client(role)), role));
    }
    protocol::serve(tools)
}
