//! A trace as OpenTelemetry spans, in the JSON encoding of OTLP: ids in hexadecimal, enumerations
//! as integers, and 64-bit integers as strings.

use serde_json::{Value as Json, json};

use super::{
    Call, Commitment, Problem, Seal, Trace,
    export::{effect_status, revision_status},
    receipt::Validity,
};
use crate::model::{Hash, Instant};

const INTERNAL: u8 = 1;
const CLIENT: u8 = 3;
const UNSET: u8 = 0;
const ERROR: u8 = 2;

/// A root span with one child for each commitment, call and the gate, each linked to the one before.
pub fn otlp(id: Hash, sealed_at: Instant, problem: &Problem, trace: &Trace) -> Json {
    let mut spans = Spans { id, list: Vec::new() };
    let started = trace.commitments().next().map_or(sealed_at, |(_, seal)| seal.recorded_at);
    let summary = json!({
        "trace.id": id, "question": problem.question, "disposition": trace.disposition,
        "action": trace.action(), "revision_status": revision_status(trace),
        "effect": effect_status(trace), "answer": trace.answer,
    });
    let unconfirmed = (effect_status(trace) == "unconfirmed").then(|| trace.answer.clone());
    spans.add(
        format!("act {}", problem.name),
        INTERNAL,
        [started, sealed_at],
        summary,
        unconfirmed,
    );
    for step in &trace.steps {
        spans.commit(&step.commitment, &step.seal);
        let validity = step.receipt.validity;
        let fault = (validity != Validity::Valid).then(|| validity.to_string());
        spans.call("observe", &step.call, json!(step.receipt), fault);
    }
    spans.commit(&trace.closing, &trace.closing_seal);
    let gate = json!({
        "policy_version": trace.policy_version, "requested": trace.requested,
        "permitted": trace.permitted, "reason_code": trace.reason_code,
    });
    spans.add("policy".into(), INTERNAL, [trace.closing_seal.recorded_at; 2], gate, None);
    for (role, call) in [("effect", &trace.effect), ("read_back", &trace.read_back)] {
        if let Some(call) = call {
            spans.call(role, call, json!({"raw_digest": call.digest()}), None);
        }
    }
    json!({"resourceSpans": [{
        "resource": {"attributes": [{"key": "service.name", "value": {"stringValue": "knowable"}}]},
        "scopeSpans": [{"scope": {"name": "knowable", "version": problem.versions["action"]}, "spans": spans.list}],
    }]})
}

struct Spans {
    id: Hash,
    list: Vec<Json>,
}

impl Spans {
    fn commit(&mut self, commitment: &Commitment, seal: &Seal) {
        let fields = json!({
            "commitment.id": seal.id, "commit": seal.commit, "prediction": commitment.prediction,
            "revision_rule": commitment.revision_rule, "stop_rule": commitment.stop_rule,
        });
        self.add("commit".into(), INTERNAL, [seal.recorded_at; 2], fields, None);
    }

    fn call(&mut self, role: &str, call: &Call, fields: Json, fault: Option<String>) {
        let fault = call.failure.as_ref().map(|failure| failure.message.clone()).or(fault);
        let times = [call.called_at, call.returned_at];
        self.add(format!("{role} {}", call.tool), CLIENT, times, fields, fault);
    }

    fn add(
        &mut self,
        name: String,
        kind: u8,
        times: [Instant; 2],
        fields: Json,
        fault: Option<String>,
    ) {
        let span_id =
            |at: usize| Hash::of_json("span", &json!([self.id, at])).to_string()[..16].to_owned();
        let (at, trace_id) = (self.list.len(), &self.id.to_string()[..32]);
        let [start, end] = times.map(|time| (i128::from(time.micros().max(0)) * 1000).to_string());
        let attributes = fields.as_object().into_iter().flatten().filter_map(|(key, value)| {
            let value = match value {
                Json::String(text) => json!({"stringValue": text}),
                Json::Bool(flag) => json!({"boolValue": flag}),
                Json::Number(integer) => json!({"intValue": integer.to_string()}),
                _ => return None,
            };
            Some(json!({"key": format!("knowable.{key}"), "value": value}))
        });
        let mut span = json!({
            "traceId": trace_id, "spanId": span_id(at), "name": name, "kind": kind,
            "startTimeUnixNano": start, "endTimeUnixNano": end,
            "attributes": Vec::from_iter(attributes),
            "status": fault.map_or(json!({"code": UNSET}), |why| json!({"code": ERROR, "message": why})),
        });
        if at > 0 {
            span["parentSpanId"] = span_id(0).into();
        }
        if at > 1 {
            span["links"] = json!([{"traceId": trace_id, "spanId": span_id(at - 1)}]);
        }
        self.list.push(span);
    }
}
