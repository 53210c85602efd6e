//! Runs, corrections, rulings, closings and erasures in any order, held to a model of standing.

use std::collections::BTreeMap;

use knowable::{
    AsOf, Batch, Content, Playbook, Reader, Row, Ruling, Store, View,
    ops::{self, CloseAction},
};
use serde_json::{Value, json};

use crate::support::files;

const PLAYBOOK: &str = r#"
name = "pay"
input = { at = "string", quotes = "boolean" }
evidence.limit.get = "at"
values.copy = 'if quotes then limit.text else ""'
rule = [{ id = "R", decide = "PAY", because = "Paid.", hold = "ESCALATE", next = "Countersign." }]
"#;

/// What the model knows of a decision.
struct Known {
    id: String,
    address: usize,
    /// The wording that it read.
    read: String,
    standing: &'static str,
}

struct World {
    store: Store,
    playbook: Playbook,
    dice: blake3::OutputReader,
    /// The wordings of each address since it was last erased. The last is in force.
    wordings: [Vec<String>; 3],
    erased: Vec<String>,
    decisions: Vec<Known>,
    /// A view from some steps ago, and the wordings that it shows.
    earlier: Option<(View, [Vec<String>; 3])>,
    tally: BTreeMap<&'static str, usize>,
}

impl World {
    fn roll(&mut self, sides: usize) -> usize {
        let mut bytes = [0; 2];
        self.dice.fill(&mut bytes);
        usize::from(u16::from_le_bytes(bytes)) % sides
    }

    fn view(&self) -> View {
        self.store.view(Reader::owner(), AsOf::now()).unwrap()
    }

    fn owner(&self) -> ops::Session {
        ops::Session::new(&self.store, Reader::owner())
    }

    fn count(&mut self, what: &'static str) {
        *self.tally.entry(what).or_default() += 1;
    }

    fn correct(&mut self, address: usize) {
        let wording = String::from_iter((0..16).map(|_| char::from(b'a' + self.roll(26) as u8)));
        let from = "2020-01-01".parse().unwrap();
        let row =
            Row::new(format!("limit:{address}").parse().unwrap(), from, Content::text(&*wording));
        self.store.commit(Batch::new().row(row)).unwrap();
        self.wordings[address].push(wording);
    }

    /// Half of the runs were in flight while other things happened.
    fn run(&mut self, address: usize) {
        let earlier = self.earlier.take();
        let (view, wordings) = earlier.unwrap_or_else(|| (self.view(), self.wordings.clone()));
        let Some(read) = wordings[address].last().cloned() else { return };
        let input = json!({"at": format!("limit:{address}"), "quotes": self.roll(2) == 0});
        match self.playbook.run(view.inquiry(), input) {
            Ok(run) => {
                assert!(!self.erased.contains(&read), "a run sealed erased evidence");
                let id = run.id().to_string();
                self.decisions.push(Known { id, address, read, standing: "waiting" });
            }
            Err(error) => {
                assert!(error.to_string().contains("erased") && !self.erased.is_empty(), "{error}");
                self.count("run refused");
            }
        }
    }

    fn rule(&mut self, at: usize) {
        let (releases, earlier) = (self.roll(3) > 0, self.earlier.take());
        let ruling = if releases { Ruling::accept("OK") } else { Ruling::reject("NO") };
        let Known { id, address, read, standing } = &self.decisions[at];
        let is_current = self.wordings[*address].last() == Some(read);
        let may = *standing == "waiting" && (is_current || !releases);
        let is_late = earlier.is_some();
        match earlier.map_or_else(|| self.view(), |it| it.0).rule_on(id, ruling) {
            Ok(ruled) => {
                assert!(may, "{id} was ruled on while {standing}; current evidence: {is_current}");
                let (id, address, read) = (ruled.id().to_string(), *address, read.clone());
                self.decisions[at].standing = "resolved";
                self.decisions.push(Known { id, address, read, standing: "stands" });
                self.count("ruled");
            }
            Err(error) => {
                assert!(!may || is_late, "{error}");
                self.count(if is_current { "ruling refused" } else { "release refused" });
            }
        }
    }

    fn close(&mut self, at: usize) {
        // Rules alone cannot make a ruling again.
        let supersedes = self.roll(2) == 0 && self.decisions[at].standing != "stands";
        let action = if supersedes { CloseAction::Supersede } else { CloseAction::Withdraw };
        let Known { id, address, standing, .. } = &self.decisions[at];
        let (ids, address) = (vec![id.clone()], *address);
        let request = ops::CloseRequest { ids, action, reason: "why".into(), ..Default::default() };
        let reply = ops::close(&self.owner(), request);
        assert_eq!(
            reply.is_ok(),
            ["waiting", "stands"].contains(standing),
            "{standing}: {reply:?}"
        );
        let Ok(reply) = reply else { return self.count("closing refused") };
        self.decisions[at].standing = if supersedes { "superseded" } else { "withdrawn" };
        if let Some(id) = json!(reply)["closings"][0]["successor"].as_str() {
            let read = self.wordings[address].last().unwrap().clone();
            self.decisions.push(Known { id: id.into(), address, read, standing: "waiting" });
        }
        self.count("closed");
    }

    fn erase(&mut self, address: usize) {
        let request = ops::EraseRequest {
            address: format!("limit:{address}"),
            reason: "asked".into(),
            decisions: self.roll(2) == 0,
            dry_run: false,
        };
        ops::erase(&self.owner(), request).unwrap();
        self.erased.append(&mut self.wordings[address]);
        let listed = self.listed();
        for known in self.decisions.iter().filter(|it| it.address == address) {
            // One that stays has ended if it had, and waits no more.
            let allowed = if known.standing == "waiting" { "withdrawn" } else { known.standing };
            assert!(listed.get(&known.id).is_none_or(|it| it == allowed), "{} came back", known.id);
        }
        self.decisions.retain(|it| it.address != address);
        self.correct(address);
    }

    fn listed(&self) -> BTreeMap<String, Value> {
        let all = json!(ops::decisions(&self.owner(), Default::default()).unwrap());
        let entry = |it: &Value| (it["id"].as_str().unwrap().to_string(), it["standing"].clone());
        all["manifests"].as_array().unwrap().iter().map(entry).collect()
    }

    fn step(&mut self) {
        let (address, at) = (self.roll(3), self.roll(self.decisions.len().max(1)));
        match self.roll(14) {
            0 | 1 => self.correct(address),
            2 => self.erase(address),
            3..=5 => self.earlier = Some((self.view(), self.wordings.clone())),
            6..=8 if !self.decisions.is_empty() => self.rule(at),
            9 if !self.decisions.is_empty() => self.close(at),
            _ => self.run(address),
        }
        let listed = self.listed();
        for Known { id, standing, .. } in &self.decisions {
            assert_eq!(listed[id], *standing, "{id}");
        }
    }
}

#[test]
fn no_order_gives_two_standings_a_stale_release_or_an_erased_byte() {
    let mut tally = BTreeMap::new();
    for seed in 0..4u8 {
        let dir = tempfile::tempdir().unwrap();
        let mut world = World {
            store: Store::open(dir.path()).unwrap(),
            playbook: Playbook::parse(PLAYBOOK).unwrap(),
            dice: blake3::Hasher::new().update(&[seed]).finalize_xof(),
            wordings: Default::default(),
            erased: Vec::new(),
            decisions: Vec::new(),
            earlier: None,
            tally,
        };
        (0..3).for_each(|address| world.correct(address));
        (0..90).for_each(|_| world.step());
        // The file compresses the log, and a backup shows all of it plainly.
        let file = dir.path().join("backup.jsonl");
        ops::backup(&world.owner(), ops::BackupRequest { file, ..Default::default() }).unwrap();
        for file in files(dir.path()) {
            let text = String::from_utf8_lossy(&std::fs::read(&file).unwrap()).into_owned();
            assert!(!world.erased.iter().any(|it| text.contains(it)), "seed {seed}: {file:?}");
        }
        tally = world.tally;
    }
    assert_eq!(tally.len(), 6, "some kind of step never happened: {tally:?}");
}
