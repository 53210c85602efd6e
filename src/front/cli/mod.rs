//! The command line: flags come in, and text or JSON goes out.

mod action;
mod admin;
mod amend;
mod audit;
mod backup;
mod browse;
mod commence;
mod context;
mod decide;
mod demo;
mod diff;
mod dump;
mod erase;
mod feed;
mod get;
mod judge;
mod links;
mod load;
mod notice;
mod output;
mod proof;
mod ranking;
mod search;
mod style;
mod token;

use clap::Subcommand;

use crate::model::Result;

pub(super) use self::{
    context::{ConfigFlag, Context, word},
    output::{Reply, finish, say},
};

#[derive(Subcommand)]
pub enum Command {
    /// Tell the whole story on a small example, and leave a store to explore
    Demo(demo::Demo),
    /// Make an empty store
    Init(admin::Init),
    /// Load an edition, a file of rows or a plan
    Load(load::Args),
    /// Apply an amending act, a corrigendum or an errata sheet
    Amend(notice::Amend),
    /// Give a provision, an edition or an amendment's instruction its start
    Commence(commence::Commence),
    /// Fix one paragraph over the span of the version it replaces
    Correct(amend::Correct),
    /// Say that a parameter or a playbook is still right under the wording in force
    Reaffirm(amend::Reaffirm),
    /// End a paragraph or source, and all beneath it
    Repeal(amend::Repeal),
    /// Undo a mistaken commit with a new one
    Retract(amend::Retract),
    /// Read a paragraph or source, and all beneath it
    Get(get::Args),
    /// List the references and defined terms that start or end at a paragraph
    Links(links::Links),
    /// Add or remove a link
    Link(links::Link),
    /// Say where a paragraph went when it was renumbered, split or merged
    Move(links::Move),
    /// Find the passages that best match some words
    Search(search::Args),
    /// Make search use meaning too, with a sentence encoder or vectors of your own
    Embed(ranking::Embed),
    /// Rank searches as this release does, from a new commit on
    Rank(ranking::Rank),
    /// List the sources, or the outline of one
    Ls(browse::Ls),
    /// Show how an address has read over time
    History(browse::History),
    /// Show what changed between two dates or states of knowledge
    Diff(diff::Args),
    /// List what is known and not yet in force, and what it will make stale
    Upcoming(commence::Upcoming),
    /// List the passages that started, changed, ended or were erased, to keep an outside index right
    Changes(feed::Changes),
    /// List the commits, latest first
    Log(browse::Log),
    /// Show a decision, a commit or an address
    Show(browse::Show),
    /// Decide by a playbook, and seal the manifest
    Run(decide::Run),
    /// Settle a decision that escalated, with a reason code
    Resolve(decide::Resolve),
    /// Run the proposal stage again, on the evidence that a run pinned
    Repropose(decide::Repropose),
    /// Find a playbook's faults, by line
    Lint(decide::Lint),
    /// Run a playbook's example cases
    Test(decide::Test),
    /// Evaluate a FEEL expression
    Expr(decide::Expr),
    /// Weigh a problem's actions, and the information that could be bought first
    Plan(action::Plan),
    /// Commit, call tools and act within policy, and seal the trace
    Act(action::Act),
    /// Export an action's trace, or list the traces
    Trace(action::Trace),
    /// Test whether evidence and commitments really steer an agent
    Lab(action::Lab),
    /// Derive a decision again, and show where it differs
    Replay(proof::Replay),
    /// Check a decision, a run directory, a case, a checkpoint or a proof
    Verify(proof::Verify),
    /// Write a decision as a directory that proves itself, or as W3C PROV
    Export(proof::Export),
    /// Run a suite of problems, and score the answers
    Eval(proof::Eval),
    /// Make a key for signing
    Keygen(proof::Keygen),
    /// Sign the state of the log, for an auditor to keep
    Checkpoint(proof::SignCheckpoint),
    /// Prove that a checkpoint includes a record, or extends an older checkpoint
    Prove(proof::Prove),
    /// List decisions by playbook, input, disposition or date
    Decisions(audit::Decisions),
    /// List the decisions that changes touch, and how each now comes out
    Impact(Box<audit::Impact>),
    /// List, or wait for, the decisions that are newly affected
    Watch(feed::Watch),
    /// Set what a decision used beside what was knowable then and what is known now
    Hindsight(audit::Hindsight),
    /// Reaffirm, supersede or withdraw decisions
    Close(audit::Close),
    /// Validate, challenge, seal and review records of judgment
    #[command(subcommand)]
    Judge(judge::Command),
    /// Write passages, manifests and reads as Parquet or JSON Lines, for a warehouse
    Dump(dump::Args),
    /// Make, list and revoke the tokens that `serve` accepts
    #[command(subcommand)]
    Token(token::Token),
    /// Let a reader see what carries these labels
    Grant(admin::Grant),
    /// Take labels back from a reader
    Revoke(admin::Grant),
    /// Label the whole history of an address and of all beneath it
    Restrict(admin::Restrict),
    /// Give a source another name for citations
    Alias(admin::Alias),
    /// Remove an address and its history from every file of the store, for good
    Erase(erase::Erase),
    /// Put an address under a legal hold, which blocks erasure
    Hold(erase::Hold),
    /// Write the log to a file, beside any writers
    Backup(backup::Backup),
    /// Make a store from a backup, or bring a replica up to date
    Restore(backup::Restore),
    /// Verify the whole store against its log
    Check,
    /// Rebuild every derived table and the text index from the log
    Reindex,
}

impl Command {
    pub fn run(self, context: &Context) -> Result<Reply> {
        match self {
            Self::Demo(args) => args.run(context),
            Self::Init(args) => args.run(context),
            Self::Load(args) => args.run(context),
            Self::Amend(args) => args.run(context),
            Self::Commence(args) => args.run(context),
            Self::Upcoming(args) => args.run(context),
            Self::Correct(args) => args.run(context),
            Self::Reaffirm(args) => args.run(context),
            Self::Repeal(args) => args.run(context),
            Self::Retract(args) => args.run(context),
            Self::Get(args) => args.run(context),
            Self::Links(args) => args.run(context),
            Self::Link(args) => args.run(context),
            Self::Move(args) => args.run(context),
            Self::Search(args) => args.run(context),
            Self::Embed(args) => args.run(context),
            Self::Rank(args) => args.run(context),
            Self::Ls(args) => args.run(context),
            Self::History(args) => args.run(context),
            Self::Diff(args) => args.run(context),
            Self::Changes(args) => args.run(context),
            Self::Watch(args) => args.run(context),
            Self::Log(args) => args.run(context),
            Self::Show(args) => args.run(context),
            Self::Run(args) => args.run(context),
            Self::Resolve(args) => args.run(context),
            Self::Repropose(args) => args.run(context),
            Self::Lint(args) => args.run(context),
            Self::Test(args) => args.run(context),
            Self::Expr(args) => args.run(context),
            Self::Plan(args) => args.run(context),
            Self::Act(args) => args.run(context),
            Self::Trace(args) => args.run(context),
            Self::Lab(args) => args.run(context),
            Self::Replay(args) => args.run(context),
            Self::Verify(args) => args.run(context),
            Self::Export(args) => args.run(context),
            Self::Eval(args) => args.run(context),
            Self::Keygen(args) => args.run(context),
            Self::Checkpoint(args) => args.run(context),
            Self::Prove(args) => args.run(context),
            Self::Decisions(args) => args.run(context),
            Self::Impact(args) => args.run(context),
            Self::Hindsight(args) => args.run(context),
            Self::Close(args) => args.run(context),
            Self::Judge(command) => command.run(context),
            Self::Dump(args) => args.run(context),

            Self::Token(args) => args.run(context),
            Self::Grant(args) => args.grant(context),
            Self::Revoke(args) => args.revoke(context),
            Self::Restrict(args) => args.run(context),
            Self::Alias(args) => args.run(context),
            Self::Erase(args) => args.run(context),
            Self::Hold(args) => args.run(context),
            Self::Backup(args) => args.run(context),
            Self::Restore(args) => args.run(context),
            Self::Check => admin::check(context),
            Self::Reindex => admin::reindex(context),
        }
    }
}
